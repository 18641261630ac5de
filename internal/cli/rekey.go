package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// minNewKey is the shortest encryption key that serve accepts.
const minNewKey = 32

type rekeyCmd struct {
	configFlag
	Data                 string `default:"./ringback-data" placeholder:"DIR" help:"The server's data folder."`
	Database             string `placeholder:"URL" help:"Its postgres:// URL, if it has one."`
	EncryptionKey        string `placeholder:"KEY" help:"The present key, unless it is the one that was made in --data."`
	NewEncryptionKey     string `placeholder:"KEY" help:"32 characters or more, best given as RINGBACK_NEW_ENCRYPTION_KEY. Without it, a key that was made in --data is made anew."`
	NewEncryptionKeyFile string `placeholder:"FILE" help:"A file that holds the new key."`
}

func (c *rekeyCmd) Run(ctx context.Context, con console) error {
	places := config.Places{Data: c.Data, Database: c.Database}
	if err := places.Check(); err != nil {
		return err
	}
	oldKey := strings.TrimSpace(c.EncryptionKey)
	if places.Database != "" && oldKey == "" {
		return errors.New("--encryption-key: required with --database; give the key that the nodes have now")
	}
	newKey, err := c.newKey()
	if err != nil {
		return err
	}
	done, err := data.Rekey(ctx, places, oldKey, newKey)
	if err != nil {
		return err
	}
	if done.Changed == 0 {
		fmt.Fprintln(con.out, "The secrets are encrypted with the new key already.")
	} else {
		fmt.Fprintf(con.out, "Encrypted %d values with the new key.\n", done.Changed)
	}
	if done.Damaged > 0 {
		fmt.Fprintf(con.out, "%d did not open with the old key, and are left as they were.\n", done.Damaged)
	}
	if newKey == "" {
		fmt.Fprintf(con.out, "It is in %s, where the server finds it.\n", data.EncryptionKeyPath(c.Data))
	} else {
		fmt.Fprintln(con.out, "Start every server with it as RINGBACK_ENCRYPTION_KEY. Ringback has not stored it.")
	}
	fmt.Fprintln(con.out, "Sign-ins to the dashboard and portal links have ended. Earlier backups still open with the old key.")
	if places.Database != "" {
		fmt.Fprintln(con.out, "The admin key that was derived from the old key has ended: each node writes the new one to admin.key when it starts.")
	}
	fmt.Fprintln(con.out, "Other admin keys, API keys and signing secrets are unchanged. If they were exposed too, replace them.")
	return nil
}

// newKey returns "" if none was given.
func (c *rekeyCmd) newKey() (string, error) {
	key := c.NewEncryptionKey
	switch {
	case c.NewEncryptionKeyFile == "" && key == "":
		return "", nil
	case c.NewEncryptionKeyFile != "" && key != "":
		return "", errors.New("give --new-encryption-key or --new-encryption-key-file, not both")
	case key == "":
		text, err := textfile.Read(c.NewEncryptionKeyFile)
		if err != nil {
			return "", fmt.Errorf("--new-encryption-key-file: %w", err)
		}
		key = string(text)
	}
	key = strings.TrimSpace(key)
	if len(key) < minNewKey {
		return "", fmt.Errorf("the new key has %d characters and needs %d or more; make one with: openssl rand -hex 32", len(key), minNewKey)
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return "", errors.New("the new key must be one line of text, so that a server can be given it")
	}
	return key, nil
}

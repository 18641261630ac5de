package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

// urlFlag names the server that a command talks to.
type urlFlag struct {
	URL string `setting:"" name:"url" default:"http://127.0.0.1:8470" help:"The server's URL."`
}

func (f urlFlag) connect(key string) (*client.Client, error) {
	c, err := client.New(f.URL, key)
	if err != nil {
		return nil, fmt.Errorf("check --url and --key: %w", err)
	}
	return c, nil
}

// remoteFlags give a command and its subcommands a [remote].
type remoteFlags struct {
	urlFlag
	Key  string `setting:"" placeholder:"KEY" help:"An account or admin key. Other users cannot see it in RINGBACK_KEY."`
	JSON bool   `name:"json" help:"Print JSON, for scripts."`
	configFlag
}

// accountFlag names the customer for an admin key.
type accountFlag struct {
	Account string `setting:"" placeholder:"ID" help:"The account, for an admin key."`
}

// remote is a server, and the way its answers are shown.
type remote struct {
	*client.Client
	console
	json bool
}

// ProvideRemote is called by kong for a Run method that takes a remote.
func (f *remoteFlags) ProvideRemote(con console) (*remote, error) {
	// A key that comes from a file may bring that file's byte-order mark.
	key := strings.Trim(f.Key, "\ufeff \t\r\n")
	if key == "" {
		return nil, errors.New("give a key with --key or RINGBACK_KEY; a server's admin key is in admin.key in its data folder")
	}
	api, err := f.connect(key)
	return &remote{api, con, f.JSON}, err
}

// show prints a call's answer, which is a value of package wire.
func (r *remote) show(answer any, err error) error {
	switch {
	case err != nil:
		return err
	case r.json:
		return terminal.WriteJSON(r.out, answer)
	}
	return terminal.WriteDetails(r.out, answer)
}

// showSecret prints a secret alone. Of an ed25519 key, a receiver needs only the public half.
func (r *remote) showSecret(s wire.Secret, err error) error {
	if err != nil || r.json {
		return r.show(s, err)
	}
	if !s.PreviousExpiresAt.IsZero() {
		r.note("the previous secret signs too until %s", when(s.PreviousExpiresAt))
	}
	return r.showAlone(cmp.Or(s.PublicKey, s.Secret))
}

// showAlone prints the one value that a script wants of an answer, for $(…).
func (r *remote) showAlone(value string) error {
	_, err := fmt.Fprintln(r.out, terminal.Plain(value))
	return err
}

// note tells the user something that is no part of the output.
func (c console) note(format string, args ...any) {
	fmt.Fprintln(c.err, terminal.Plain(fmt.Sprintf(format, args...)))
}

// listFlags bound a list.
type listFlags struct {
	Limit count `default:"50" placeholder:"N" help:"Show at most so many."`
	All   bool  `help:"Show all."`
}

// page asks for one more than is shown, which tells whether there are more.
func (f listFlags) page() wire.Page {
	const most = 1000
	if f.All {
		return wire.Page{Limit: most}
	}
	return wire.Page{Limit: min(int(f.Limit)+1, most)}
}

// list prints items as a table or as a JSON array.
func list[T any](r *remote, f listFlags, items iter.Seq2[T, error], table terminal.Table[T]) error {
	var shown []T
	for item, err := range items {
		if err != nil {
			return err
		}
		if !f.All && len(shown) == int(f.Limit) {
			defer r.note("there are more; see them with --limit or --all")
			break
		}
		shown = append(shown, item)
	}
	if r.json {
		return terminal.WriteJSON(r.out, shown)
	}
	return table.Write(r.out, shown)
}

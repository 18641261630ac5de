package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
)

type copyCmd struct {
	configFlag
	Data      string `default:"./ringback-data" placeholder:"DIR" help:"The data folder to copy, of a stopped server or a backup."`
	FromBlobs string `placeholder:"URL" help:"Where its job files are, if not in that folder."`
	Database  string `placeholder:"URL" help:"The postgres:// URL of a database that Ringback has not used."`
	Blobs     string `placeholder:"URL" help:"The s3:// or file:// URL to copy the job files to. Without it they stay where they are."`
	CAFile    string `name:"ca-file" placeholder:"FILE" help:"Extra trusted roots, for S3."`
}

func (c *copyCmd) Run(ctx context.Context, con console) error {
	from := config.Places{Data: c.Data, Blobs: c.FromBlobs, CAFile: c.CAFile}
	to := config.Places{Data: c.Data, Database: c.Database, Blobs: c.Blobs}
	if err := cmp.Or(from.Check(), to.Check()); err != nil {
		return err
	}
	if to.Database == "" {
		return errors.New("--database: name the PostgreSQL database to copy to")
	}
	files, err := data.Copy(ctx, from, to.Database, to.Blobs)
	if err != nil {
		return err
	}
	if to.Blobs == "" {
		fmt.Fprintln(con.out, "Copied the database; the job files stay where they are. Start the server as before, with this --database and the same keys:")
	} else {
		fmt.Fprintf(con.out, "Copied the database and %d job files. Start each node with this --database and --blobs, and the same keys:\n", files)
	}
	for _, key := range [][2]string{{"RINGBACK_ENCRYPTION_KEY", data.EncryptionKeyPath(c.Data)}, {"RINGBACK_ADMIN_KEY", data.AdminKeyPath(c.Data)}} {
		fmt.Fprintf(con.out, "  %s, from %s\n", key[0], cmp.Or(key[1], "the old server's settings"))
	}
	fmt.Fprintln(con.out, "Do not serve the SQLite database again: it would send its pending webhooks a second time.")
	return nil
}

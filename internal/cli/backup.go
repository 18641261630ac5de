package cli

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
)

type backupCmd struct {
	configFlag
	Places config.Places `embed:""`
	Folder string        `arg:"" help:"A new folder for the backup."`
}

func (c *backupCmd) Run(ctx context.Context, con console) error {
	if err := c.Places.Check(); err != nil {
		return err
	}
	files, err := data.Backup(ctx, c.Places, c.Folder)
	if err != nil {
		return err
	}
	fmt.Fprintf(con.out, "Saved the database and %d job files. To restore: ringback serve --data %s\n", files, c.Folder)
	if c.Places.Blobs != "" || c.Places.Database != "" {
		fmt.Fprintln(con.out, "It has its own database and files, so serve it without the server's --database and --blobs.")
	}
	if data.EncryptionKeyPath(c.Folder) == "" {
		fmt.Fprintln(con.out, "It needs the server's --encryption-key, which is not in the backup.")
	}
	return nil
}

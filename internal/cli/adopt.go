package cli

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
)

type adoptCmd struct {
	configFlag
	Places config.Places `embed:""`
}

func (c *adoptCmd) Run(ctx context.Context, con console) error {
	if err := c.Places.Check(); err != nil {
		return err
	}
	found, err := data.Adopt(ctx, c.Places)
	if err != nil {
		return err
	}
	fmt.Fprintf(con.out, "The file store is now this database's, and holds %d of its job files.\n", found.Present)
	if found.Missing > 0 {
		fmt.Fprintf(con.out, "It lacks %d. If a backup has them in its folder files, copy them there under the same names.\n", found.Missing)
	}
	if found.Unknown > 0 {
		fmt.Fprintf(con.out, "It holds %d that this database does not name. The server will remove them, so first save any that you need.\n", found.Unknown)
	}
	fmt.Fprintln(con.out, "Stop any server of the earlier owner: it can no longer add or remove files, but it still sends webhooks.")
	return nil
}

package cli

import (
	"context"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type keysCmd struct {
	remoteFlags
	List   keysList   `cmd:"" example:"ringback keys list --account acme" help:"List keys."`
	Create keysCreate `cmd:"" example:"ringback keys create --account acme --name production" help:"Make a key, and print it once."`
	Revoke keysRevoke `cmd:"" aliases:"delete" example:"ringback keys revoke KEY_ID" help:"Revoke a key."`
}

type keysList struct {
	accountFlag
	listFlags
}

func (c *keysList) Run(ctx context.Context, r *remote) error {
	return list(r, c.listFlags, r.Keys(ctx, wire.AccountFilter{Account: c.Account, Page: c.page()}), terminal.Table[wire.Key]{
		Headings: "ID ROLE ACCOUNT HINT CREATED EXPIRES NAME",
		Cells: func(k wire.Key) []string {
			return []string{k.ID, string(k.Role), k.Account, k.Hint, when(k.CreatedAt), when(k.ExpiresAt), k.Name}
		},
	})
}

type keysCreate struct {
	Account   string    `placeholder:"ID" help:"The account that the key reaches."`
	Role      wire.Role `placeholder:"ROLE" help:"admin or worker, for a key of no account."`
	Name      string    `placeholder:"TEXT" help:"A label."`
	ExpiresAt future    `placeholder:"TIME" help:"When it stops working: 90d, a date in UTC or RFC 3339."`
}

func (c *keysCreate) Run(ctx context.Context, r *remote) error {
	key, err := r.CreateKey(ctx, wire.NewKey{Account: c.Account, Role: c.Role, Name: c.Name, ExpiresAt: wire.Time(c.ExpiresAt)})
	if err != nil || r.json {
		return r.show(key, err)
	}
	r.note("made the %s key %s, which is shown only this once", key.Role, key.ID)
	return r.showAlone(key.Key)
}

type keysRevoke struct {
	ID string `arg:"" help:"The key's id, from the list."`
}

func (c *keysRevoke) Run(ctx context.Context, r *remote) error { return r.DeleteKey(ctx, c.ID) }

package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/wire"
)

type accountsCmd struct {
	remoteFlags
	List   accountsList   `cmd:"" example:"ringback accounts list --json" help:"List accounts."`
	Show   accountsShow   `cmd:"" example:"ringback accounts show acme" help:"Show an account, with what is left of its quota."`
	Set    accountsSet    `cmd:"" aliases:"create,update" example:"ringback accounts set acme --name Acme --quota 1000/month --max-running 4" help:"Create an account, or change the given settings."`
	Delete accountsDelete `cmd:"" example:"ringback accounts delete acme --yes" help:"Delete an account with its keys, jobs, files and webhooks."`
	Secret accountsSecret `cmd:"" example:"ringback accounts secret acme" help:"Print the secret that verifies an account's callbacks."`
	Rotate accountsRotate `cmd:"" example:"ringback accounts rotate acme --grace 1h" help:"Replace that secret."`
	Portal accountsPortal `cmd:"" example:"ringback accounts portal acme --expires-in 24h" help:"Print a link that signs a customer in to its portal."`
	Usage  accountsUsage  `cmd:"" example:"ringback accounts usage --since 2027-01-01 --until 2027-02-01 --csv" help:"Show succeeded jobs and their units by account, queue and day."`
}

// accountArg is optional for the account's own key.
type accountArg struct {
	ID string `arg:"" default:"me" help:"The account; by default the key's own."`
}

type accountsList struct{ listFlags }

func (c *accountsList) Run(ctx context.Context, r *remote) error {
	return list(r, c.listFlags, r.Accounts(ctx, c.page()), terminal.Table[wire.Account]{
		Headings: "ID CONTRACT QUOTA MAX_UNFINISHED MAX_RUNNING STORED DISABLED NAME",
		Cells: func(a wire.Account) []string {
			stored := strings.ReplaceAll(config.Size(a.StoredBytes).String(), " ", "")
			return []string{a.ID, a.Contract, quotaCell(a.Quota), number(a.MaxUnfinished), number(a.MaxRunning), stored, strconv.FormatBool(a.Disabled), a.Name}
		},
	})
}

type accountsShow struct{ accountArg }

func (c *accountsShow) Run(ctx context.Context, r *remote) error { return r.show(r.Account(ctx, c.ID)) }

type accountsSet struct {
	ID             string      `arg:"" help:"An id of your choice."`
	Name           *string     `placeholder:"TEXT" help:"A label."`
	Contract       *string     `placeholder:"NAME" help:"The format of its webhooks."`
	Secret         *string     `placeholder:"SECRET" help:"The signing secret, replaced at once."`
	Quota          quota       `placeholder:"N/PERIOD" help:"Jobs that may succeed, their units, or both: 100/day, 50/total, 5000units/month, 1000jobs,5000units/month or none."`
	Weight         ceiling     `placeholder:"N" help:"The jobs that it starts in each of its turns in a queue, from 1 to 1000."`
	Queues         queueList   `placeholder:"NAME,..." help:"The only queues that it may use; or all."`
	MaxFileSize    sizeCeiling `placeholder:"SIZE" help:"A lower limit than the server's on each file, such as 20MiB; or none."`
	MaxUnfinished  ceiling     `placeholder:"N" help:"Refuse a job past so many unfinished ones; or none."`
	MaxRunning     ceiling     `placeholder:"N" help:"Jobs that may run at once; or none."`
	MaxStoredBytes sizeCeiling `placeholder:"SIZE" help:"What its jobs may store, such as 10GiB; or none, for a share of the disk."`
	Disabled       *bool       `negatable:"enabled" help:"Refuse new jobs and events."`
}

func (c *accountsSet) Run(ctx context.Context, r *remote) error {
	return r.show(r.PutAccount(ctx, c.ID, wire.AccountChange{
		Name: field(c.Name), Contract: field(c.Contract), Secret: field(c.Secret), Disabled: field(c.Disabled),
		Quota: wire.Field[*wire.Quota](c.Quota), MaxUnfinished: wire.Field[*int64](c.MaxUnfinished), MaxRunning: wire.Field[*int64](c.MaxRunning),
		MaxStoredBytes: wire.Field[*int64](c.MaxStoredBytes), MaxFileSize: wire.Field[*int64](c.MaxFileSize),
		Weight: wire.Field[*int64](c.Weight), Queues: wire.Field[[]string](c.Queues),
	}))
}

type accountsDelete struct {
	ID  string `arg:"" help:"The account."`
	Yes bool   `help:"Confirm it."`
}

func (c *accountsDelete) Run(ctx context.Context, r *remote) error {
	if !c.Yes {
		return fmt.Errorf("this deletes the account %s with its jobs, files and webhooks for good; add --yes to go on", c.ID)
	}
	return r.DeleteAccount(ctx, c.ID)
}

type accountsSecret struct{ accountArg }

func (c *accountsSecret) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.AccountSecret(ctx, c.ID))
}

type accountsRotate struct {
	accountArg
	rotationFlags
}

func (c *accountsRotate) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.RotateAccountSecret(ctx, c.ID, c.rotation()))
}

type accountsPortal struct {
	accountArg
	ExpiresIn time.Duration `default:"1h" help:"How long the link works."`
}

func (c *accountsPortal) Run(ctx context.Context, r *remote) error {
	link, err := r.PortalLink(ctx, c.ID, wire.NewPortalLink{ExpiresIn: new(int64(c.ExpiresIn.Seconds()))})
	if err != nil || r.json {
		return r.show(link, err)
	}
	return r.showAlone(link.URL)
}

type accountsUsage struct {
	accountFlag
	spanFlags
	CSV bool `name:"csv" help:"Print CSV, for a spreadsheet."`
}

// Run shows every row, since a bill must not come out short.
func (c *accountsUsage) Run(ctx context.Context, r *remote) error {
	filter := wire.UsageFilter{Account: c.Account, Span: c.span()}
	if !c.CSV {
		return list(r, listFlags{All: true}, r.Usage(ctx, filter), terminal.Table[wire.Usage]{
			Headings: "ACCOUNT QUEUE DAY JOBS UNITS",
			Cells: func(u wire.Usage) []string {
				return []string{u.Account, u.Queue, u.Day, number(&u.Jobs), number(&u.Units)}
			},
		})
	}
	file, err := r.UsageCSV(ctx, filter)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(r.out, file)
	return err
}

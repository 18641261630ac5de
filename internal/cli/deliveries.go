package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type deliveriesCmd struct {
	remoteFlags
	List   deliveriesList   `cmd:"" example:"ringback deliveries list --status abandoned --since 1d" help:"Search the log, newest first."`
	Show   deliveriesShow   `cmd:"" example:"ringback deliveries show DELIVERY_ID" help:"Show a delivery with its body and attempts."`
	Tail   deliveriesTail   `cmd:"" example:"ringback deliveries tail --account acme" help:"Print attempts as they end."`
	Replay deliveriesReplay `cmd:"" example:"ringback deliveries replay --since 2h --dry-run" help:"Send one delivery again, or all that match: the abandoned ones by default."`
}

type deliveryFlags struct {
	accountFlag
	Status   wire.DeliveryStatus `placeholder:"STATUS" help:"pending, retrying, succeeded or abandoned."`
	Endpoint string              `placeholder:"ID" help:"Only this endpoint's."`
	Event    string              `placeholder:"ID" help:"Only this event's."`
	Job      string              `placeholder:"ID" help:"Only this job's."`
	Type     string              `placeholder:"TYPE" help:"Only those of this event type."`
}

func (f deliveryFlags) filter(span wire.Span) wire.DeliveryFilter {
	return wire.DeliveryFilter{Account: f.Account, Status: f.Status, Endpoint: f.Endpoint, Event: f.Event, Job: f.Job, Type: f.Type, Span: span}
}

type deliveriesList struct {
	deliveryFlags
	spanFlags
	listFlags
}

func (c *deliveriesList) Run(ctx context.Context, r *remote) error {
	query := wire.DeliveryQuery{DeliveryFilter: c.filter(c.span()), Page: c.page()}
	return list(r, c.listFlags, r.Deliveries(ctx, query), terminal.Table[wire.Delivery]{
		Headings: "ID ACCOUNT TYPE STATUS ATTEMPTS CREATED URL ANSWER",
		Cells: func(d wire.Delivery) []string {
			return []string{d.ID, d.Account, d.Type, string(d.Status), number(&d.AttemptCount), when(d.CreatedAt), d.URL, answer(d.LastStatusCode, d.LastError)}
		},
	})
}

// answer is an attempt's status code, or else why it got none.
func answer(code int64, failure string) string {
	if code == 0 {
		return failure
	}
	return number(&code)
}

type deliveriesShow struct {
	ID string `arg:"" help:"The delivery's id."`
}

func (c *deliveriesShow) Run(ctx context.Context, r *remote) error {
	d, err := r.Delivery(ctx, c.ID)
	if err != nil || r.json {
		return r.show(d, err)
	}
	err = r.show(struct {
		wire.Delivery
		Contract string `json:"contract"`
		Body     string `json:"body"`
	}{d.Delivery, d.Contract, d.Body}, nil)
	fmt.Fprintln(r.out)
	return cmp.Or(err, terminal.Table[wire.Attempt]{
		Headings: "ATTEMPT AT TOOK ANSWER RESPONSE",
		Cells: func(a wire.Attempt) []string {
			return []string{number(&a.Number), when(a.At), fmt.Sprint(a.DurationMS, "ms"), answer(a.StatusCode, a.Error), terminal.Short(a.Response, 200)}
		},
	}.Write(r.out, d.Attempts))
}

type deliveriesReplay struct {
	ID string `arg:"" optional:"" help:"One delivery's id. Without it, --since is required."`
	deliveryFlags
	spanFlags
	DryRun bool `help:"Only count."`
}

func (c *deliveriesReplay) Run(ctx context.Context, r *remote) error {
	switch {
	case c.ID == "":
		return r.show(r.ReplayDeliveries(ctx, wire.BulkReplay{DeliveryFilter: c.filter(c.span()), DryRun: c.DryRun}))
	case c.DryRun:
		return errors.New("--dry-run counts what the filters match; leave out the id, or the flag")
	}
	return r.show(r.ReplayDelivery(ctx, c.ID))
}

package cli

import (
	"context"

	"github.com/ringback-dev/ringback/wire"
)

// callbackFlags give one job or event a webhook URL of its own.
type callbackFlags struct {
	WebhookURL    string `name:"webhook-url" placeholder:"URL" help:"A callback, beside the account's endpoints."`
	WebhookSecret string `placeholder:"SECRET" help:"Signs the callback; the account's secret by default."`
}

type publishCmd struct {
	Type string `arg:"" help:"The event's type, such as invoice.paid."`
	Data string `arg:"" default:"{}" help:"Its JSON, @FILE, or - for standard input."`
	accountFlag
	Subject string `placeholder:"TEXT" help:"Events of one subject are sent in order."`
	callbackFlags
	IdempotencyKey string `placeholder:"TEXT" help:"With the same key, a repeat within 24 hours publishes nothing."`
	remoteFlags
}

func (c *publishCmd) Run(ctx context.Context, r *remote) error {
	data, err := r.readJSON("the event's data", c.Data)
	if err != nil {
		return err
	}
	return r.show(r.Publish(ctx, wire.NewEvent{
		Account: c.Account, Type: c.Type, Data: data, Subject: c.Subject,
		WebhookURL: c.WebhookURL, WebhookSecret: c.WebhookSecret, IdempotencyKey: c.IdempotencyKey,
	}))
}

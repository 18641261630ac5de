package cli

import (
	"context"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// endpointFlags are an endpoint's settings. An empty value clears one.
type endpointFlags struct {
	Description *string  `placeholder:"TEXT" help:"A label."`
	Types       []string `placeholder:"TYPE" help:"The event types to send, in which * matches any text."`
	Filter      *string  `placeholder:"CEL" help:"Send only events for which this is true, such as 'data.amount > 100'."`
	Contract    *string  `placeholder:"NAME" help:"The webhook format, if not the account's."`
	Secret      *string  `placeholder:"SECRET" help:"The signing secret; made for you by default."`
	Header      []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header to send. Repeatable; together they replace the earlier ones."`
	RateLimit   *float64 `placeholder:"N" help:"Attempts per second, at most."`
	Ordered     *bool    `negatable:"" help:"Have each delivery wait until the one before has ended."`
	Disabled    *bool    `negatable:"enabled" help:"Skip events; recover sends them later."`
}

func (f endpointFlags) change(given settings, url *string) (wire.EndpointChange, error) {
	headers, err := parseHeaders(f.Header)
	return wire.EndpointChange{
		URL: field(url), Description: field(f.Description), Filter: field(f.Filter), Contract: field(f.Contract), Secret: field(f.Secret),
		RateLimit: field(f.RateLimit), Ordered: field(f.Ordered), Disabled: field(f.Disabled),
		Types:   wire.Field[[]string]{Value: slices.DeleteFunc(f.Types, func(t string) bool { return t == "" }), Given: given.sources["types"] == fromFlag},
		Headers: wire.Field[map[string]string]{Value: headers, Given: given.sources["header"] == fromFlag},
	}, err
}

type endpointsCreate struct {
	Target string `arg:"" name:"endpoint-url" help:"Where its webhooks go."`
	accountFlag
	endpointFlags
	Algorithm string `placeholder:"NAME" help:"The kind of secret to make: hmac or ed25519."`
}

func (c *endpointsCreate) Run(ctx context.Context, r *remote, given settings) error {
	change, err := c.change(given, &c.Target)
	if err != nil {
		return err
	}
	return r.show(r.CreateEndpoint(ctx, wire.NewEndpoint{Account: c.Account, Algorithm: c.Algorithm, EndpointChange: change}))
}

type endpointsUpdate struct {
	endpointArg
	Target *string `name:"endpoint-url" placeholder:"URL" help:"Where its webhooks go."`
	endpointFlags
}

func (c *endpointsUpdate) Run(ctx context.Context, r *remote, given settings) error {
	change, err := c.change(given, c.Target)
	if err != nil {
		return err
	}
	return r.show(r.UpdateEndpoint(ctx, c.ID, change))
}

// rotationFlags replace the secret of an endpoint or an account.
type rotationFlags struct {
	Secret    string        `placeholder:"SECRET" help:"The new secret; made for you by default."`
	Algorithm string        `placeholder:"NAME" help:"The kind of secret to make: hmac or ed25519."`
	Grace     time.Duration `default:"24h" help:"How long the old secret signs too."`
}

func (f rotationFlags) rotation() wire.Rotation {
	return wire.Rotation{Secret: f.Secret, Algorithm: f.Algorithm, GraceSeconds: new(int64(f.Grace.Seconds()))}
}

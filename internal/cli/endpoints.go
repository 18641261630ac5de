package cli

import (
	"context"
	"strings"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type endpointsCmd struct {
	remoteFlags
	List    endpointsList    `cmd:"" example:"ringback endpoints list --account acme" help:"List endpoints."`
	Show    endpointsShow    `cmd:"" example:"ringback endpoints show ENDPOINT_ID" help:"Show an endpoint."`
	Create  endpointsCreate  `cmd:"" aliases:"add" example:"ringback endpoints create https://hooks.example.com/ringback --types 'job.*'" help:"Add an endpoint."`
	Update  endpointsUpdate  `cmd:"" aliases:"set" example:"ringback endpoints update ENDPOINT_ID --enabled --rate-limit 10" help:"Change the given settings of an endpoint."`
	Delete  endpointsDelete  `cmd:"" example:"ringback endpoints delete ENDPOINT_ID" help:"Delete an endpoint, and abandon its unfinished deliveries."`
	Pause   endpointsPause   `cmd:"" example:"ringback endpoints pause ENDPOINT_ID" help:"Make an endpoint's deliveries wait."`
	Resume  endpointsResume  `cmd:"" example:"ringback endpoints resume ENDPOINT_ID" help:"Send the deliveries that have waited."`
	Test    endpointsTest    `cmd:"" example:"ringback endpoints test ENDPOINT_ID" help:"Send an endpoint a sample event."`
	Recover endpointsRecover `cmd:"" example:"ringback endpoints recover ENDPOINT_ID --since 2d" help:"Send an endpoint what it has missed."`
	Secret  endpointsSecret  `cmd:"" example:"ringback endpoints secret ENDPOINT_ID" help:"Print the secret that verifies an endpoint's webhooks."`
	Rotate  endpointsRotate  `cmd:"" example:"ringback endpoints rotate ENDPOINT_ID --grace 1h" help:"Replace that secret."`
}

type endpointArg struct {
	ID string `arg:"" help:"The endpoint's id."`
}

type (
	endpointsShow   struct{ endpointArg }
	endpointsDelete struct{ endpointArg }
	endpointsPause  struct{ endpointArg }
	endpointsResume struct{ endpointArg }
	endpointsSecret struct{ endpointArg }
)

func (c *endpointsShow) Run(ctx context.Context, r *remote) error {
	return r.show(r.Endpoint(ctx, c.ID))
}

func (c *endpointsDelete) Run(ctx context.Context, r *remote) error {
	return r.DeleteEndpoint(ctx, c.ID)
}

func (c *endpointsPause) Run(ctx context.Context, r *remote) error {
	return r.show(r.PauseEndpoint(ctx, c.ID))
}

func (c *endpointsResume) Run(ctx context.Context, r *remote) error {
	return r.show(r.ResumeEndpoint(ctx, c.ID))
}

func (c *endpointsSecret) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.EndpointSecret(ctx, c.ID))
}

type endpointsList struct {
	accountFlag
	listFlags
}

func (c *endpointsList) Run(ctx context.Context, r *remote) error {
	return list(r, c.listFlags, r.Endpoints(ctx, wire.AccountFilter{Account: c.Account, Page: c.page()}), terminal.Table[wire.Endpoint]{
		Headings: "ID ACCOUNT STATE TYPES URL",
		Cells: func(e wire.Endpoint) []string {
			return []string{e.ID, e.Account, e.State(), strings.Join(e.Types, ","), e.URL}
		},
	})
}

type endpointsTest struct {
	endpointArg
	Type string `placeholder:"TYPE" help:"A type from the catalogue, whose example is sent."`
}

func (c *endpointsTest) Run(ctx context.Context, r *remote) error {
	return r.show(r.TestEndpoint(ctx, c.ID, wire.TestEvent{Type: c.Type}))
}

type endpointsRecover struct {
	endpointArg
	spanFlags
	DryRun bool `help:"Only count."`
}

func (c *endpointsRecover) Run(ctx context.Context, r *remote) error {
	return r.show(r.RecoverEndpoint(ctx, c.ID, wire.Recovery{Span: c.span(), DryRun: c.DryRun}))
}

type endpointsRotate struct {
	endpointArg
	rotationFlags
}

func (c *endpointsRotate) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.RotateEndpointSecret(ctx, c.ID, c.rotation()))
}

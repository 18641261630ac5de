package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

// CreateEndpoint adds an endpoint.
func (c *Client) CreateEndpoint(ctx context.Context, e wire.NewEndpoint, opts ...CallOption) (wire.Endpoint, error) {
	return call[wire.Endpoint](ctx, c, create("/v1/endpoints").json(e).with(opts...))
}

// Endpoint returns an endpoint.
func (c *Client) Endpoint(ctx context.Context, id string) (wire.Endpoint, error) {
	return call[wire.Endpoint](ctx, c, get("/v1/endpoints/{}", id))
}

// Endpoints lists endpoints.
func (c *Client) Endpoints(ctx context.Context, f wire.AccountFilter) iter.Seq2[wire.Endpoint, error] {
	return all[wire.Endpoint](ctx, c, "/v1/endpoints", f)
}

// UpdateEndpoint changes the given fields of an endpoint.
func (c *Client) UpdateEndpoint(ctx context.Context, id string, change wire.EndpointChange) (wire.Endpoint, error) {
	return call[wire.Endpoint](ctx, c, newRequest(http.MethodPatch, "/v1/endpoints/{}", id).json(change))
}

// DeleteEndpoint removes an endpoint.
func (c *Client) DeleteEndpoint(ctx context.Context, id string) error {
	return c.do(ctx, del("/v1/endpoints/{}", id))
}

// EndpointSecret returns the secret that signs an endpoint's webhooks.
func (c *Client) EndpointSecret(ctx context.Context, id string) (wire.Secret, error) {
	return call[wire.Secret](ctx, c, get("/v1/endpoints/{}/secret", id))
}

// EndpointPublicKey returns the key that verifies an endpoint's ed25519 signatures.
func (c *Client) EndpointPublicKey(ctx context.Context, id string) (wire.PublicKey, error) {
	return call[wire.PublicKey](ctx, c, get("/v1/endpoints/{}/public-key", id))
}

// RotateEndpointSecret replaces an endpoint's signing secret.
func (c *Client) RotateEndpointSecret(ctx context.Context, id string, r wire.Rotation) (wire.Secret, error) {
	return call[wire.Secret](ctx, c, post("/v1/endpoints/{}/secret/rotate", id).json(r))
}

// PauseEndpoint holds an endpoint's deliveries back.
func (c *Client) PauseEndpoint(ctx context.Context, id string) (wire.Endpoint, error) {
	return call[wire.Endpoint](ctx, c, post("/v1/endpoints/{}/pause", id).idempotent())
}

// ResumeEndpoint lets a paused endpoint's deliveries go.
func (c *Client) ResumeEndpoint(ctx context.Context, id string) (wire.Endpoint, error) {
	return call[wire.Endpoint](ctx, c, post("/v1/endpoints/{}/resume", id).idempotent())
}

// TestEndpoint sends an endpoint a test event.
func (c *Client) TestEndpoint(ctx context.Context, id string, e wire.TestEvent) (wire.Published, error) {
	return call[wire.Published](ctx, c, post("/v1/endpoints/{}/test", id).json(e))
}

// RecoverEndpoint sends an endpoint what it missed. [Client.Replay] follows the progress.
func (c *Client) RecoverEndpoint(ctx context.Context, id string, r wire.Recovery) (wire.Replay, error) {
	return call[wire.Replay](ctx, c, post("/v1/endpoints/{}/recover", id).json(r))
}

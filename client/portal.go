package client

import (
	"context"

	"github.com/ringback-dev/ringback/wire"
)

// PortalLink returns a link that signs in to an account's portal.
func (c *Client) PortalLink(ctx context.Context, account string, n wire.NewPortalLink) (wire.PortalLink, error) {
	return call[wire.PortalLink](ctx, c, post("/v1/accounts/{}/portal-links", account).json(n).idempotent())
}

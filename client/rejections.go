package client

import (
	"context"
	"iter"

	"github.com/ringback-dev/ringback/wire"
)

// Rejections lists the messages from SQL or a broker that made no event, newest first.
func (c *Client) Rejections(ctx context.Context, p wire.Page) iter.Seq2[wire.Rejection, error] {
	return all[wire.Rejection](ctx, c, "/v1/rejections", p)
}

// RetryRejection publishes a rejected message, and forgets it if it is accepted this time.
func (c *Client) RetryRejection(ctx context.Context, id string) (wire.Published, error) {
	return call[wire.Published](ctx, c, post("/v1/rejections/{}/retry", id))
}

// DeleteRejection forgets a rejected message.
func (c *Client) DeleteRejection(ctx context.Context, id string) error {
	return c.do(ctx, del("/v1/rejections/{}", id))
}

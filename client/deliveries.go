package client

import (
	"context"
	"iter"

	"github.com/ringback-dev/ringback/wire"
)

// Delivery returns a delivery with its body and attempts.
func (c *Client) Delivery(ctx context.Context, id string) (wire.DeliveryDetail, error) {
	return call[wire.DeliveryDetail](ctx, c, get("/v1/deliveries/{}", id))
}

// Deliveries lists the delivery log, newest first.
func (c *Client) Deliveries(ctx context.Context, q wire.DeliveryQuery) iter.Seq2[wire.Delivery, error] {
	return all[wire.Delivery](ctx, c, "/v1/deliveries", q)
}

// ReplayDelivery makes a delivery's next attempt now, or starts a finished one afresh.
func (c *Client) ReplayDelivery(ctx context.Context, id string) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, post("/v1/deliveries/{}/replay", id))
}

// ReplayDeliveries replays all deliveries that match. [Client.Replay] follows the progress.
func (c *Client) ReplayDeliveries(ctx context.Context, r wire.BulkReplay) (wire.Replay, error) {
	return call[wire.Replay](ctx, c, post("/v1/deliveries/replay").json(r))
}

// Replay returns how far a bulk replay or a recovery is.
func (c *Client) Replay(ctx context.Context, id string) (wire.Replay, error) {
	return call[wire.Replay](ctx, c, get("/v1/replays/{}", id))
}

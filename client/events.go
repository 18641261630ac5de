package client

import (
	"context"
	"iter"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Publish stores an event and starts its deliveries.
func (c *Client) Publish(ctx context.Context, e wire.NewEvent, opts ...CallOption) (wire.Published, error) {
	r := post("/v1/events").idempotent()
	if e.IdempotencyKey == "" {
		r = create("/v1/events")
	}
	return call[wire.Published](ctx, c, r.json(e).with(opts...))
}

// PublishBatch publishes all of events or none, and answers in their order.
func (c *Client) PublishBatch(ctx context.Context, events []wire.NewEvent, opts ...CallOption) ([]wire.Published, error) {
	list, err := call[wire.List[wire.Published]](ctx, c, create("/v1/events/batch").json(wire.Batch{Events: events}).with(opts...))
	return list.Data, err
}

// Event returns an event with its deliveries and the destinations that were skipped.
func (c *Client) Event(ctx context.Context, id string) (wire.EventDetail, error) {
	return call[wire.EventDetail](ctx, c, get("/v1/events/{}", id))
}

// Events lists events, newest first.
func (c *Client) Events(ctx context.Context, f wire.EventFilter) iter.Seq2[wire.Event, error] {
	return all[wire.Event](ctx, c, "/v1/events", f)
}

// Feed returns an account's next events, oldest first. Store its Next once they
// are handled, and pass that as After. It takes [Wait].
func (c *Client) Feed(ctx context.Context, f wire.AccountFilter, opts ...CallOption) (wire.Feed, error) {
	return call[wire.Feed](ctx, c, get("/v1/feed").filter(f).with(opts...))
}

// FeedCursor returns the After with which an account's feed starts at a time,
// or for the zero time at the next event to come. It reads no history.
func (c *Client) FeedCursor(ctx context.Context, account string, since time.Time) (string, error) {
	// The log and the feed share their cursors, and the log starts at the newest event.
	first := wire.Page{Limit: 1}
	before, err := call[wire.List[wire.Event]](ctx, c, get("/v1/events").filter(wire.EventFilter{Account: account, Span: wire.Span{Until: wire.At(since)}, Page: first}))
	if err != nil || before.Next != "" || len(before.Data) == 0 {
		return before.Next, err
	}
	// The log's last page has no cursor. Its event is the feed's first, unless it is a test event.
	feed, err := c.Feed(ctx, wire.AccountFilter{Account: account, Page: first})
	if len(feed.Data) > 0 && feed.Data[0].ID != before.Data[0].ID {
		return "", err
	}
	return feed.Next, err
}

// PutEventType adds a type to the catalogue, or replaces it.
func (c *Client) PutEventType(ctx context.Context, name string, t wire.EventTypeChange) (wire.EventType, error) {
	return call[wire.EventType](ctx, c, put("/v1/event-types/{}", name).json(t))
}

// EventType returns an entry of the catalogue.
func (c *Client) EventType(ctx context.Context, name string) (wire.EventType, error) {
	return call[wire.EventType](ctx, c, get("/v1/event-types/{}", name))
}

// EventTypes lists the catalogue.
func (c *Client) EventTypes(ctx context.Context) iter.Seq2[wire.EventType, error] {
	return all[wire.EventType](ctx, c, "/v1/event-types", wire.Page{})
}

// DeleteEventType takes a type out of the catalogue.
func (c *Client) DeleteEventType(ctx context.Context, name string) error {
	return c.do(ctx, del("/v1/event-types/{}", name))
}

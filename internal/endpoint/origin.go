package endpoint

import (
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// maxOrigins bounds the origins of a customer's callbacks. Each is a lane in memory while
// it has work, and a seek in every page of the account's log for as long as it has deliveries.
const maxOrigins = 10_000

// AdmitOrigin refuses a customer's callback to one origin too many. A new origin
// counts from the write that is given to note, although its first delivery may come much later.
func (s *Service) AdmitOrigin(ctx context.Context, account, callbackURL string) (note func(*store.Tx), err error) {
	u, err := egress.Parse(callbackURL, false)
	if err != nil {
		return nil, err
	}
	lane := store.CallbackLane(account, u.Origin())
	if s.origins.Contains(lane) {
		return func(*store.Tx) {}, nil
	}
	known, err := s.Store.HasStreams(ctx, lane)
	if err != nil {
		return nil, err
	}
	if !known {
		origins, err := s.Store.CountCallbackLanes(ctx, account)
		if err != nil {
			return nil, err
		}
		if origins >= maxOrigins {
			return nil, problem.New(http.StatusTooManyRequests, "webhook_url",
				"the account's log has callbacks to %d origins, which is the limit; use one of those, or wait for their retention to end", maxOrigins)
		}
	}
	return func(tx *store.Tx) {
		tx.AddLane(lane, account)
		tx.OnCommit(func() { s.origins.Add(lane, struct{}{}) })
	}, nil
}

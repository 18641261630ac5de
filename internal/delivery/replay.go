package delivery

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	replayChunk = 500
	// maxReplays is how many one account may have under way.
	maxReplays = 200
)

// Replay sends a delivery again: a retry now, and a finished one on a fresh schedule.
func (s *Service) Replay(ctx context.Context, who account.Caller, id string) (wire.Delivery, error) {
	found, err := findDelivery(ctx, s.Store.Reader, who, id)
	if err != nil {
		return wire.Delivery{}, err
	}
	return store.Decide(s.Store, store.Of(found.Account), func(tx *store.Tx) (v wire.Delivery, err error) {
		d, err := findDelivery(ctx, tx.Read, who, id)
		if err != nil {
			return v, err
		}
		if d.Lane.IsEndpoint() {
			r, err := s.Endpoints.Load(tx, d.Lane)
			if r == nil {
				return v, cmp.Or(err, problem.Conflict("the delivery's endpoint has been deleted"))
			}
			if err := r.CheckEnabled(); err != nil {
				return v, err
			}
		}
		s.requeue(tx, &d.Delivery)
		tx.Notify(cluster.Notice{Account: d.Account, Lane: d.Lane})
		return s.deliveryView(d)
	})
}

// requeue makes a delivery due now.
func (s *Service) requeue(tx *store.Tx, d *store.Delivery) {
	switch d.Due {
	case store.InLine:
		return
	case store.Ended:
		s.countOpened(tx)
		d.Progress = store.Progress{Status: wire.DeliveryRetrying, Due: store.InLine, Unfiltered: d.Unfiltered}
		if d.Last.Number == 0 {
			d.Status = wire.DeliveryPending
		}
	default:
		d.Due = min(d.Due, tx.Now())
	}
	tx.Record(store.Outcome{Position: d.Position(), Progress: d.Progress})
}

// ReplayAll replays the deliveries that match, oldest first, in the background.
func (s *Service) ReplayAll(ctx context.Context, who account.Caller, b wire.BulkReplay, key string) (v wire.Replay, err error) {
	b.Account, err = who.Within(b.Account)
	if err != nil {
		return v, err
	}
	if err := checkStatus(b.Status); err != nil {
		return v, err
	}
	// The filter is stored with the replay.
	for field, value := range map[string]string{"type": b.Type, "endpoint": b.Endpoint, "event": b.Event, "job": b.Job} {
		if err := problem.CheckLine(field, value, 256); err != nil {
			return v, err
		}
	}
	b.Status = cmp.Or(b.Status, wire.DeliveryAbandoned)
	return s.startReplay(ctx, who, b, false, key)
}

// Recover sends an endpoint, oldest first, the events that it asks for and has not had.
func (s *Service) Recover(ctx context.Context, who account.Caller, id string, rec wire.Recovery, key string) (v wire.Replay, err error) {
	r, err := s.Endpoints.Find(ctx, who, id)
	if err != nil {
		return v, err
	}
	if err := r.CheckEnabled(); err != nil && !rec.DryRun {
		return v, err
	}
	filter := wire.DeliveryFilter{Account: r.Account.ID, Endpoint: r.Row.String(), Span: rec.Span}
	return s.startReplay(ctx, who, wire.BulkReplay{DeliveryFilter: filter, DryRun: rec.DryRun}, true, key)
}

func (s *Service) startReplay(ctx context.Context, who account.Caller, b wire.BulkReplay, recovery bool, key string) (v wire.Replay, err error) {
	if b.Since.IsZero() {
		return v, problem.Invalid("since", "required, as a time such as 2027-01-31T12:00:00Z")
	}
	once, err := idempotency.New(who.Role, key, "replay", b)
	if err != nil {
		return v, err
	}
	s.Accounts.Charge(who, account.ChangeCost)
	// Events published from here on are not the replay's.
	row := store.Replay{Account: b.Account, Recovery: recovery}
	row.ID, err = store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (store.ID, error) { return tx.NewID(), nil })
	if err != nil {
		return v, err
	}
	row.Filter, err = json.Marshal(b.DeliveryFilter)
	if err != nil {
		return v, err
	}
	row.Count, err = s.countReplay(ctx, row)
	if err != nil {
		return v, err
	}
	if b.DryRun {
		return wire.Replay{Count: row.Count, Finished: true}, nil
	}
	return idempotency.Write(s.Store, s.Box, cmp.Or(b.Account, wire.OperatorAccount), once, func(tx *store.Tx) (wire.Replay, error) {
		running, err := tx.Read.CountUnfinishedReplays(ctx, b.Account)
		if err != nil {
			return wire.Replay{}, err
		}
		if running >= maxReplays {
			return wire.Replay{}, problem.New(http.StatusTooManyRequests, "", "%d replays are under way, which is the limit; wait for one to finish", running)
		}
		tx.PutReplay(row)
		tx.Signal(store.ReplayStarted)
		return replayView(&row), nil
	})
}

// countReplay goes through a copy of a replay, and queues nothing.
func (s *Service) countReplay(ctx context.Context, r store.Replay) (count int64, err error) {
	for {
		items, more, err := s.nextChunk(ctx, &r)
		count += int64(len(items))
		if !more || err != nil {
			return count, err
		}
	}
}

// ReplayProgress returns how far a bulk replay or a recovery has come.
func (s *Service) ReplayProgress(ctx context.Context, who account.Caller, id string) (wire.Replay, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return wire.Replay{}, err
	}
	r, err := s.Store.Replay(ctx, store.ParseID(id))
	if r == nil || !who.Sees(r.Account) {
		return wire.Replay{}, cmp.Or(err, problem.NotFound("replay", id))
	}
	return replayView(r), nil
}

func replayView(r *store.Replay) wire.Replay {
	return wire.Replay{ID: r.String(), Count: r.Count, Queued: r.Queued, Finished: r.Finished != 0}
}

// Replaying is the background work of bulk replays. Each account gets a chunk in turn, and its replays share those turns.
func (s *Service) Replaying() chore.Chore {
	round := 0
	step := func(ctx context.Context) (bool, error) {
		replays, err := s.Store.UnfinishedReplays(ctx)
		byAccount := map[string][]*store.Replay{}
		for _, r := range replays {
			byAccount[r.Account] = append(byAccount[r.Account], r)
		}
		round++
		for _, own := range byAccount {
			err = cmp.Or(err, s.advance(ctx, own[round%len(own)]))
		}
		return len(replays) > 0, err
	}
	return chore.Chore{Name: "replay", Single: true, Every: 10 * time.Second, Wake: store.ReplayStarted, Step: step}
}

func (s *Service) advance(ctx context.Context, r *store.Replay) error {
	began := r.After
	items, more, err := s.nextChunk(ctx, r)
	if err != nil {
		return err
	}
	scope := store.Task("replay")
	for _, m := range items {
		scope.Accounts = append(scope.Accounts, m.account)
	}
	return s.Store.Write(scope, func(tx *store.Tx) error {
		stored, err := tx.Read.Replay(ctx, r.ID)
		if stored == nil || stored.After != began || stored.Finished != 0 {
			return err // another node has done this chunk
		}
		lanes, queued, err := s.queue(ctx, tx, items)
		if err != nil {
			return err
		}
		row := *r
		row.Queued += queued
		if !more {
			row.Finished = tx.Now()
		}
		tx.PutReplay(row)
		tx.NotifyLanes(lanes)
		return nil
	})
}

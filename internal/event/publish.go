package event

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// publication is an event that has been checked and planned, and waits for its write.
type publication struct {
	account string
	draft   Draft
	plan    *plan
	// replanned says that its plan has been out of date once.
	replanned bool
	once      idempotency.Request
}

// Publish stores an event and its deliveries. key is the request's Idempotency-Key, or "".
func (s *Service) Publish(ctx context.Context, who account.Caller, e wire.NewEvent, key string) (wire.Published, error) {
	if err := who.MustBeAdmin("publish events"); err != nil {
		return wire.Published{}, err
	}
	e.IdempotencyKey = cmp.Or(e.IdempotencyKey, key)
	var p publication
	if err := s.prepare(ctx, who, e, &p); err != nil {
		return wire.Published{}, err
	}
	return decidePlanned(ctx, s, p.once.Scope(p.account), []*publication{&p}, func(tx *store.Tx) (wire.Published, error) { return s.publish(tx, &p) })
}

// PublishBatch stores all the events, in their order, or none.
// Their number is limited while the request is decoded, so that too many take no memory.
func (s *Service) PublishBatch(ctx context.Context, who account.Caller, batch wire.Batch, key string) (list wire.List[wire.Published], err error) {
	if err := who.MustBeAdmin("publish events"); err != nil {
		return list, err
	}
	if len(batch.Events) == 0 {
		return list, problem.Invalid("events", "required, with at least one event")
	}
	once, err := idempotency.New(who.Role, key, "batch", batch)
	if err != nil {
		return list, err
	}
	all := make([]*publication, len(batch.Events))
	var scope store.Scope
	for i, e := range batch.Events {
		all[i] = new(publication)
		if err := s.prepare(ctx, who, e, all[i]); err != nil {
			return list, inBatch(err, i)
		}
		scope.Add(all[i].once.Scope(all[i].account))
	}
	list.Data, err = decidePlanned(ctx, s, scope, all, func(tx *store.Tx) ([]wire.Published, error) {
		return idempotency.Do(tx, s.Box, all[0].account, once, func() (published []wire.Published, err error) {
			published = make([]wire.Published, len(all))
			for i := range all {
				published[i], err = s.publish(tx, all[i])
				if err != nil {
					return nil, inBatch(err, i)
				}
			}
			return published, nil
		})
	})
	return list, err
}

// inBatch names the event that a refusal is about. One without a field is about its account.
func inBatch(err error, i int) error {
	return problem.Refield(err, func(field string) string {
		if field == idempotency.Header {
			field = "idempotency_key"
		}
		return fmt.Sprintf("events[%d].%s", i, cmp.Or(field, "account"))
	})
}

// prepare does all that can be done before the write.
func (s *Service) prepare(ctx context.Context, who account.Caller, e wire.NewEvent, p *publication) (err error) {
	p.account, err = who.For(e.Account)
	if err != nil {
		return err
	}
	p.draft = Draft{Type: strings.TrimSpace(e.Type), Subject: e.Subject, Data: e.Data, Trace: telemetry.Traceparent(ctx)}
	if err := s.checkDraft(ctx, &p.draft); err != nil {
		return err
	}
	key := e.IdempotencyKey
	e.IdempotencyKey = ""
	p.once, err = idempotency.New(who.Role, key, "event", e)
	if err != nil {
		return err
	}
	// The write checks the routes' version. A callback is checked only here, and needs them fresh.
	r := s.Endpoints.CachedRoutes(p.account)
	if r == nil || e.WebhookURL != "" {
		r, err = s.Endpoints.CurrentRoutes(ctx, p.account)
	}
	if r == nil {
		return cmp.Or(err, problem.NotFound("account", p.account))
	}
	p.draft.Callback, err = s.Endpoints.CheckCallback(endpoint.Callback{URL: e.WebhookURL, Secret: e.WebhookSecret}, r.Contract)
	if err != nil {
		return err
	}
	return s.planAhead(p, r)
}

func (s *Service) checkDraft(ctx context.Context, d *Draft) error {
	err := cmp.Or(problem.CheckName("type", d.Type), problem.CheckLine("subject", d.Subject, 256), problem.CheckData("data", d.Data, s.Limits.MaxDataSize))
	if err != nil {
		return err
	}
	if wire.NotNull(d.Data) == nil {
		return problem.Invalid("data", "required; send {} if the event has none")
	}
	return s.checkSchema(ctx, d.Type, d.Data)
}

func (s *Service) publish(tx *store.Tx, p *publication) (wire.Published, error) {
	return idempotency.Do(tx, s.Box, p.account, p.once, func() (wire.Published, error) {
		a, err := account.LockActive(tx, p.account)
		if err != nil {
			return wire.Published{}, err
		}
		if p.plan.version == a.Version {
			return s.emit(tx, &a, &p.draft, p.plan), nil
		}
		return s.emitStale(tx, &a, p)
	})
}

package event

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	testType = "endpoint.test"
	// jobTestType serves for contracts that send nothing but jobs' events.
	jobTestType = "job.succeeded"
)

// SendTest sends one endpoint a sample event, whatever its types and filter. The feed leaves it out.
func (s *Service) SendTest(ctx context.Context, who account.Caller, id string, t wire.TestEvent, key string) (wire.Published, error) {
	once, err := idempotency.New(who.Role, key, "test "+id, t)
	if err != nil {
		return wire.Published{}, err
	}
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return wire.Published{}, err
	}
	return endpoint.Write(ctx, s.Endpoints, who, id, once, func(tx *store.Tx, r *endpoint.Record) (v wire.Published, err error) {
		if err := cmp.Or(account.CheckActive(&r.Account), r.CheckEnabled()); err != nil {
			return v, err
		}
		draft, err := sample(ctx, tx, r, r.Contract, t.Type)
		if err != nil {
			return v, err
		}
		routes, err := s.Endpoints.RoutesIn(tx, &r.Account)
		if err != nil {
			return v, err
		}
		only := targetOf(routes.Of(r.Row.Lane()), routes.Contract)
		p := &plan{version: routes.Version, contract: routes.Contract, targets: []target{only}}
		if err := capacity.Check(&r.Account, store.Stored{Rows: charge(draft, p)}, free, capacity.NewWork); err != nil {
			return v, err
		}
		return s.emit(tx, &r.Account, draft, p), nil
	})
}

func sample(ctx context.Context, tx *store.Tx, r *endpoint.Record, c *contract.Contract, eventType string) (*Draft, error) {
	if eventType == "" {
		eventType = testType
		if !c.Sends(testType) {
			eventType = jobTestType
		}
	}
	if !c.Sends(eventType) {
		return nil, problem.Invalid("type", "the contract %s does not send %.140q", c.Name, eventType)
	}
	d := &Draft{Type: eventType, test: true}
	described, err := tx.Read.EventType(ctx, eventType)
	switch {
	case err != nil:
	case described != nil && described.Example != nil:
		d.Data = described.Example
	case eventType == testType:
		d.Data, err = json.Marshal(struct {
			Endpoint string `json:"endpoint"`
		}{r.Row.String()})
	case eventType == jobTestType:
		now := tx.Now().Wire()
		d.Data, err = json.Marshal(wire.Job{
			ID: tx.NewID().String(), Account: r.Account.ID, Queue: "default", Status: wire.JobSucceeded,
			FileName: "test.pdf", CreatedAt: now, StartedAt: now, FinishedAt: now,
		})
	default:
		err = problem.Invalid("type", "the catalogue has no example of %.140q; leave the type out for a plain test", eventType)
	}
	return d, err
}

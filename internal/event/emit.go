package event

import (
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Draft is an event before it has its place in the account's order.
type Draft struct {
	Type, Subject string
	Data          []byte
	// Job is the Seq of the job whose event this is, or 0.
	Job int64
	// Contract, if not empty, takes the place of the account's.
	Contract string
	Callback *endpoint.Callback
	// Trace is a traceparent, or empty.
	Trace string
	test  bool
}

// Emit adds an event and its deliveries to a write. It leaves the endpoints' filters to their lanes.
func (s *Service) Emit(tx *store.Tx, a *store.Account, d *Draft) (wire.Published, error) {
	r, err := s.Endpoints.RoutesIn(tx, a)
	if err != nil {
		return wire.Published{}, err
	}
	p, err := s.plan(a.ID, r, d, nil)
	if err != nil {
		return wire.Published{}, err
	}
	return s.emit(tx, a, d, p), nil
}

// emit takes a plan that was made under the account's present version.
func (s *Service) emit(tx *store.Tx, a *store.Account, d *Draft, p *plan) wire.Published {
	row := &store.Event{
		ID: tx.NewID(), At: tx.Now(), Account: a.ID, Type: d.Type, Subject: d.Subject, Job: d.Job,
		Contract: p.contract.ID(), Test: d.test, Trace: d.Trace, Skipped: p.skipped, Data: d.Data, Charged: charge(d, p),
	}
	tx.AddEvent(row)
	tasks := make([]lane.Task, len(p.targets))
	for i, t := range p.targets {
		message := sender.Message{Delivery: t.delivery(row), Event: row, Contract: t.contract}
		tasks[i] = lane.Task{Message: message, To: t.to, Settings: t.settings}
		tx.AddDelivery(&tasks[i].Delivery)
	}
	tx.OnCommit(func() {
		s.Stats.Opened(len(tasks))
		s.Metrics.Events.Inc()
		s.Metrics.Deliveries.Add(float64(len(tasks)))
		if len(tasks) > 0 {
			s.Lanes.Add(tasks)
		}
	})
	return wire.Published{ID: row.String(), Deliveries: len(p.targets)}
}

// deliveryBytes is about what a delivery takes in the database, with its indexes and an answer but without its URL.
const deliveryBytes = 1 << 10

// charge is what an event counts against its account. What the operator publishes is not the customer's doing.
func charge(d *Draft, p *plan) int64 {
	if d.Job == 0 && !d.test {
		return 0
	}
	bytes := len(d.Data) + len(p.skipped)
	for _, t := range p.targets {
		bytes += deliveryBytes + len(t.to.SealedAddress()) + len(t.callback)
	}
	return int64(bytes)
}

package stats

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Period is the time that a chart covers, in equal steps. The last one is under way.
type Period struct {
	Steps int
	Step  time.Duration
	first store.Bucket
}

// Now is the time on the server's clock.
func (s *Service) Now() time.Time { return s.store.Now().Time() }

// Last returns the period of so many steps that ends now. A step is a minute, or whole hours.
func (s *Service) Last(steps int, step time.Duration) Period {
	began := store.BucketOf(s.store.Now(), step).Began.Add(-time.Duration(steps-1) * step)
	return Period{steps, step, store.Bucket{Width: min(step, time.Hour), Began: began}}
}

// Start returns when a step begins.
func (p Period) Start(step int) wire.Time {
	return p.first.Began.Add(time.Duration(step) * p.Step).Wire()
}

// step finds a bucket's step. One from a node whose clock is ahead counts for the last.
func (p Period) step(began store.Instant) int {
	return min(int(began.Sub(p.first.Began)/p.Step), p.Steps-1)
}

// Attempts sums some attempts.
type Attempts struct {
	Succeeded, Failed int64
	micros            int64
}

// Count is their number.
func (a Attempts) Count() int64 { return a.Succeeded + a.Failed }

// Latency is their mean duration.
func (a Attempts) Latency() time.Duration {
	return time.Duration(a.micros/max(a.Count(), 1)) * time.Microsecond
}

// FailureRate is the share of them that failed, from 0 to 1.
func (a Attempts) FailureRate() float64 { return float64(a.Failed) / float64(max(a.Count(), 1)) }

func (a *Attempts) add(t *store.Traffic) {
	a.Succeeded += t.Succeeded
	a.Failed += t.Failed
	a.micros += t.Micros
}

// Traffic is the attempts of a period, in all and by step.
type Traffic struct {
	Attempts
	Steps []Attempts
}

// Traffic returns the attempts to an account's endpoint, or with none of the whole account, or with neither of all that the caller sees.
func (s *Service) Traffic(ctx context.Context, who account.Caller, named, endpoint string, p Period) (t Traffic, err error) {
	id, err := who.Within(named)
	if err != nil {
		return t, err
	}
	rows, err := s.store.Traffic(ctx, store.Series{Account: id, Lane: store.EndpointLane(store.FilterID(endpoint))}, p.first)
	t.Steps = make([]Attempts, p.Steps)
	for _, row := range rows {
		t.add(row)
		t.Steps[p.step(row.Began)].add(row)
	}
	return t, err
}

// Worst returns the ids of the endpoints with the most failed attempts, the worst first.
func (s *Service) Worst(ctx context.Context, who account.Caller, p Period, limit int) (ids []string, err error) {
	if err := who.MustBeAdmin("rank all endpoints"); err != nil {
		return nil, err
	}
	failing, err := s.store.FailingSeries(ctx, p.first, limit)
	for _, series := range failing {
		ids = append(ids, store.EndpointID(series.Lane).String())
	}
	return ids, err
}

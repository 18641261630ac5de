package job

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// assumedRun stands in for a queue's run time until one has been measured.
	assumedRun = 10 * time.Second
	// betweenClaims is how long after a run its worker is taken to be there still.
	betweenClaims = 5 * time.Second
)

// standing is where a queued job is among all of its queue's.
type standing struct {
	store.Place
	// before counts the jobs that start before it.
	before int64
	now    store.Instant
}

// placeNew gives the view of a job that the write has just queued its position.
func (s *Service) placeNew(tx *store.Tx, j *store.Job, v *wire.Job) {
	at := standing{Place: tx.PlaceOfNew(j), now: tx.Now()}
	at.before = jobsBefore(tx.ReadyLines(j.StepQueue), j.Account, at.Line, at.Ahead)
	s.showPosition(j, at, v)
}

// place is placeNew for a job that has been read.
func (s *Service) place(ctx context.Context, j *store.Job, v *wire.Job) error {
	place, err := s.Store.Place(ctx, j)
	if place == nil {
		return err
	}
	at := standing{Place: *place, now: s.Store.Now()}
	err = s.Store.WithReadyLines(ctx, &at.Queue, func(ready *store.ReadyLines) {
		at.before = jobsBefore(ready, j.Account, at.Line, at.Ahead)
	})
	s.showPosition(j, at, v)
	return err
}

// showPosition says where a job stands, what it waits for, and how long that should take.
func (s *Service) showPosition(j *store.Job, at standing, v *wire.Job) {
	q := &at.Queue
	position := max(at.before, 0) + 1
	if j.RunAt != 0 {
		position = q.Waiting - q.Delayed + 1
	}
	idle := s.Store.Idle(q.Name)
	workers := q.Running + idle
	run := cmp.Or(q.AverageRun, assumedRun).Seconds()
	wait := float64(max(position-idle, 0)) / float64(max(workers, 1)) * run

	v.WaitingFor = wire.WaitTurn
	switch {
	case j.RunAt != 0:
		v.WaitingFor = wire.WaitRunAt
		if j.Runs > 0 {
			v.WaitingFor = wire.WaitRetry
		}
		wait = max(wait, j.RunAt.Sub(at.now).Seconds())
	case isCapped(at.Line, at.Ahead):
		v.WaitingFor = wire.WaitMaxRunning
		mustEnd := at.Ahead - at.Line.Room + 1
		wait = max(wait, float64(mustEnd)/float64(max(at.MaxRunning, 1))*run)
	case workers == 0 && at.now.Sub(q.Worked) > betweenClaims && len(s.Config.Queue(q.Name).Command) == 0:
		v.WaitingFor = wire.WaitWorker
		wait = max(wait, assumedRun.Seconds())
	}
	v.QueuePosition = &position
	v.QueueTotal = new(max(q.Waiting, position))
	v.EstimatedWaitSeconds = new(int64(math.Ceil(wait)))
}

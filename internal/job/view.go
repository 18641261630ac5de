package job

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// assumedRun stands in for a queue's run time until one has been measured.
const assumedRun = 10 * time.Second

// view returns a job as its customer sees it, without its place in the queue.
func (s *Service) view(j *store.Job) wire.Job {
	v := wire.Job{
		ID: j.String(), Account: j.Account, Queue: j.Queue, Status: j.Status, Sequence: j.Sequence, Iteration: j.Iteration,
		Stage: j.Stage, FileName: j.FileName, Input: wire.NotNull(j.Input), Result: wire.NotNull(j.Result),
		CreatedAt: j.Submitted.Wire(), StartedAt: j.Started.Wire(), FinishedAt: j.Finished.Wire(), ExpiresAt: j.Expires.Wire(),
	}
	if j.Percent >= 0 {
		v.Percent = new(j.Percent)
	}
	if j.ErrorCode != "" {
		v.Error = &wire.JobError{Code: j.ErrorCode, Message: j.ErrorMessage}
	}
	if hasOutput(j) {
		v.OutputURL = s.Config.PublicURL + "/v1/jobs/" + v.ID + "/output"
	}
	return v
}

func hasOutput(j *store.Job) bool { return j.Status == wire.JobSucceeded && j.OutputFile != "" }

// liveView adds the job's present place in its queue and, for the operator, its logs.
func (s *Service) liveView(ctx context.Context, who account.Caller, j *store.Job) (wire.Job, error) {
	v := s.view(j)
	if who.IsAdmin() {
		v.Logs = j.Logs
	}
	if j.Status != wire.JobQueued {
		return v, nil
	}
	q, ahead, err := s.Store.Place(ctx, j.Queue, j.Ticket)
	s.place(&v, q, ahead)
	return v, err
}

// place sets a queued job's position, and how long the live workers should take to reach it.
func (s *Service) place(v *wire.Job, q store.Queue, ahead int64) {
	position, idle := ahead+1, s.Store.Idle(q.Name)
	rounds := float64(max(position-idle, 0)) / float64(max(q.Running+idle, 1))
	v.QueuePosition, v.QueueTotal = &position, new(max(q.Waiting, position))
	v.EstimatedWaitSeconds = new(int64(math.Ceil(rounds * cmp.Or(q.AverageRun, assumedRun).Seconds())))
}

// Queues lists the queues.
func (s *Service) Queues(ctx context.Context, who account.Caller) (list wire.List[wire.Queue], err error) {
	if err := who.MustBeAdmin("list queues"); err != nil {
		return list, err
	}
	queues, err := s.Store.Queues(ctx)
	for _, q := range queues {
		list.Data = append(list.Data, wire.Queue{Name: q.Name, Queued: q.Waiting, Running: q.Running, AverageRunSeconds: q.AverageRun.Seconds()})
	}
	return list, err
}

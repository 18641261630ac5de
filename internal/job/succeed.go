package job

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const maxUnits = 1_000_000_000

// Succeed ends a leased job's run well. The job goes on to its next step, or else succeeds and counts in its account's usage.
func (s *Service) Succeed(token string, success wire.Success) (wire.Job, error) {
	invalid := problem.CheckData("result", success.Result, s.Config.Limits.MaxDataSize)
	if units := success.Units; units != nil && (*units < 0 || *units > maxUnits) {
		invalid = problem.Invalid("units", "must be from 0 to %d", maxUnits)
	}
	if invalid != nil {
		_, err := parseLease(token)
		return wire.Job{}, cmp.Or(err, invalid)
	}
	ctx := context.Background()
	out := new(output)
	defer func() { s.Discard(out.files...) }()
	if err := s.stageSuccess(ctx, token, out, &success); err != nil {
		return wire.Job{}, err
	}
	v, err := s.recordSuccess(token, &success, out, nil)
	// Most jobs have no steps, so only one that turns out to have is read beforehand.
	if errors.Is(err, errNeedsHandOver) {
		j, readErr := s.leased(ctx, token)
		if readErr != nil {
			return wire.Job{}, readErr
		}
		v, err = s.recordSuccess(token, &success, out, s.prepareHandOver(j, success.Result))
	}
	keepIfUnsure(err, out.files)
	return v, err
}

func (s *Service) recordSuccess(token string, success *wire.Success, out *output, next *handOver) (wire.Job, error) {
	return underLease(s, token, nil, func(tx *store.Tx, j *store.Job) (wire.Job, error) {
		if j.NextSteps != "" && next == nil {
			return wire.Job{}, errNeedsHandOver
		}
		if err := s.setOutputs(tx, j, out); err != nil {
			return wire.Job{}, err
		}
		noteRunTime(tx, j)
		j.Logs = tail(success.Logs)
		if success.Units != nil {
			j.Units = max(j.Units, 0) + *success.Units
		}
		if j.NextSteps != "" {
			return s.nextStep(tx, j, next)
		}
		j.Result = wire.NotNull(success.Result)
		return s.succeed(tx, j)
	})
}

func (s *Service) succeed(tx *store.Tx, j *store.Job) (wire.Job, error) {
	if j.Percent >= 0 {
		j.Percent = 100
	}
	if j.Units < 0 {
		j.Units = 1
	}
	tx.AddUsage(store.Usage{Account: j.Account, Day: account.PeriodOf(wire.Day, tx.Now()), Queue: j.Queue, Jobs: 1, Units: j.Units})
	v, err := s.finish(tx, j, wire.JobSucceeded, "", "")
	return v, cmp.Or(err, s.alertIfExhausted(tx, j.Account))
}

// noteRunTime keeps a queue's moving average, in which the last ten runs or so count most.
func noteRunTime(tx *store.Tx, j *store.Job) {
	q := ensureQueue(tx, j.StepQueue)
	took := max(tx.Now().Sub(j.RunStarted), time.Microsecond)
	q.AverageRun = cmp.Or(q.AverageRun, took)
	q.AverageRun += (took - q.AverageRun) / 8
	tx.PutQueue(q)
}

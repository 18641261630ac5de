package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

const (
	// stopGrace is how long a stopping worker tries to report on its jobs.
	stopGrace = 5 * time.Second
	// reportLimit frees a slot whose report the server never takes.
	reportLimit = 10 * time.Minute
)

var errTimeout = errors.New("the job ran past its time limit")

// run takes one claim to its end: a report, a release, or the loss of the lease.
func (l *loop) run(stop context.Context, claim wire.Claim) {
	t := &Task{
		Job: claim.Job, Lease: claim.Lease, Traceparent: claim.Traceparent,
		MaxOutputBytes: claim.MaxOutputBytes, MaxOutputs: claim.MaxOutputs, loop: l,
	}
	began := time.Now()
	success, err := t.handle(stop, claim.LeaseTerms)

	// A stop must not throw away work that is done, so the report outlives it for a moment.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(stop), reportLimit)
	defer cancel()
	unhook := context.AfterFunc(stop, func() { time.AfterFunc(stopGrace, cancel) })
	defer unhook()

	unfinished := stop.Err() != nil || errors.Is(err, ErrNotReady)
	if err != nil && unfinished && !lost(err) && !errors.Is(err, errTimeout) {
		t.release(ctx)
		return
	}
	if err == nil {
		err = t.succeed(ctx, success)
	}
	if err == nil {
		t.log(slog.LevelDebug, "job succeeded", "took", time.Since(began))
		return
	}
	if !lost(err) && ctx.Err() == nil {
		err = t.fail(ctx, failureOf(err))
	}
	switch {
	case lost(err):
		t.log(slog.LevelInfo, "job dropped", "reason", err)
	case err != nil:
		t.log(slog.LevelWarn, "the job's end was not reported; it runs again when its lease expires", "error", err)
	}
}

// handle calls the handler while it keeps the lease. If the handler was cut
// short, the error begins with the reason.
func (t *Task) handle(stop context.Context, terms wire.LeaseTerms) (s wire.Success, err error) {
	if stop.Err() != nil {
		return s, stop.Err()
	}
	ctx, abort := context.WithCancelCause(stop)
	defer abort(nil)
	if terms.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, seconds(terms.TimeoutSeconds), errTimeout)
		defer cancel()
	}
	stopKeeping := t.keep(ctx, seconds(terms.LeaseSeconds), abort)
	defer stopKeeping()
	defer func() {
		p := recover()
		if p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		if err != nil && ctx.Err() != nil {
			err = errors.Join(context.Cause(ctx), err)
		}
	}()
	return t.loop.Handler(ctx, t)
}

func (t *Task) succeed(ctx context.Context, s wire.Success) error {
	if len(s.Result) > 0 && !validJSON(s.Result) {
		return &Failure{Message: "the worker's result is not valid JSON", Logs: s.Logs}
	}
	s.Logs = printable(s.Logs)
	s.Output = cmp.Or(s.Output, t.output)
	err := t.loop.persist(ctx, func() error {
		_, err := t.loop.Queue.Succeed(ctx, t.Lease, s)
		return err
	})
	return asFailure(err, s.Logs)
}

func (t *Task) fail(ctx context.Context, f wire.Failure) error {
	f.Code = printable(f.Code)
	f.Message = printable(f.Message)
	f.Logs = printable(f.Logs)
	logs := strings.TrimSpace(f.Logs)
	t.log(slog.LevelWarn, "job's run failed", "message", f.Message, "retry", f.Retry, "logs", logs[max(0, len(logs)-300):])
	send := func() error {
		_, err := t.loop.Queue.Fail(ctx, t.Lease, f)
		return err
	}
	err := t.loop.persist(ctx, send)
	if refused(err) && !lost(err) {
		// The job must end even if the server dislikes how its failure was put.
		f = wire.Failure{Retry: f.Retry, Logs: "the server refused the worker's report: " + err.Error()}
		err = t.loop.persist(ctx, send)
	}
	return err
}

func (t *Task) release(ctx context.Context) {
	err := t.loop.persist(ctx, func() error { return t.loop.Queue.Release(ctx, t.Lease) })
	if err != nil && !lost(err) {
		t.log(slog.LevelWarn, "the job was not handed back; it runs again when its lease expires", "error", err)
	}
}

func failureOf(err error) wire.Failure {
	f := wire.Failure{Message: "the worker could not process the job", Logs: err.Error()}
	given, ok := errors.AsType[*Failure](err)
	if ok {
		f = wire.Failure(*given)
	}
	if errors.Is(err, errTimeout) {
		f = wire.Failure{Code: wire.CodeTimeout, Message: errTimeout.Error(), Logs: f.Logs}
	}
	return f
}

// asFailure turns the server's refusal of an output or a result into the job's failure.
func asFailure(err error, logs string) error {
	if refused(err) && !lost(err) {
		return &Failure{Message: err.Error(), Logs: logs}
	}
	return err
}

func (t *Task) log(level slog.Level, msg string, args ...any) {
	t.loop.log.Log(context.Background(), level, msg, append([]any{"job", t.Job.ID}, args...)...)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

// restartPatience is how long a wait for a job outlasts its server.
const restartPatience = time.Minute

// follower takes jobs to their end, saves their output, and counts those that fail.
type follower struct {
	*remote
	status *terminal.Status
	to     destination
	total  int
	// crowded is for the note that the account has no room for more jobs.
	crowded sync.Once
	// held is for the note that a job which is not followed waits for more than its turn.
	held sync.Once

	mu           sync.Mutex
	done, failed int
	failure      error
}

func newFollower(r *remote, output outputFlags, total int) (*follower, error) {
	to, err := newDestination(output, total)
	return &follower{remote: r, status: terminal.NewStatus(r.err), to: to, total: total}, err
}

// follow returns an error only for what would keep the other jobs from being followed too.
func (f *follower) follow(ctx context.Context, label string, job wire.Job) (err error) {
	label = cmp.Or(label, job.ID)
	job, err = f.await(ctx, label, job)
	if err != nil {
		return cmp.Or(f.report(label, job, ""), err) // so that the user has its id
	}
	var saved string
	if job.OutputURL != "" && f.to.path != "" {
		saved, err = f.to.download(ctx, f.remote, job)
	} else if job.Status == wire.JobSucceeded && f.to.path != "" {
		f.note("%s: the job has no output to save", label)
	}
	return cmp.Or(f.report(label, job, saved), err)
}

// leave reports a job that is not followed.
func (f *follower) leave(label string, job wire.Job) error {
	if reason := waitsFor(job); reason != "" && !f.json {
		defer f.held.Do(func() { f.note("%s: %s", cmp.Or(label, job.ID), reason) })
	}
	return f.report(label, job, "")
}

// await shows a job's changes until its last. The client paces the tries while the server is away.
func (f *follower) await(ctx context.Context, label string, job wire.Job) (wire.Job, error) {
	var shown string
	var awaySince time.Time
	for !job.Status.Final() {
		for now, err := range f.Stream(ctx, job.ID) {
			status := client.Status(err)
			switch {
			case err == nil:
				job = now
				awaySince = time.Time{}
				if !job.Status.Final() && stateOf(job) != shown {
					shown = stateOf(job)
					f.progress(label, job)
				}
			case ctx.Err() != nil, status != 0 && (status < http.StatusBadGateway || status > http.StatusGatewayTimeout):
				return job, err
			case awaySince.IsZero():
				awaySince = time.Now()
				shown = ""
				f.status.Progress(label, "the server is away; waiting for it", 0)
			case time.Since(awaySince) > restartPatience:
				return job, err
			}
		}
	}
	return job, nil
}

// progress shows one job's percentage, or of many the share that is done.
func (f *follower) progress(label string, job wire.Job) {
	f.mu.Lock()
	percent := 100 * float64(f.done) / float64(f.total)
	f.mu.Unlock()
	if f.total == 1 && job.Percent != nil {
		percent = *job.Percent
	}
	f.status.Progress(label, stateOf(job), percent)
}

// report prints a job's line, to standard error if its output takes standard output.
func (f *follower) report(label string, job wire.Job, saved string) error {
	if job.Status.Final() && job.Status != wire.JobSucceeded {
		reason := cmp.Or(job.Error, &wire.JobError{Code: string(job.Status), Message: "the job did not succeed"})
		defer f.fail(label, fmt.Errorf("%s (%s)", reason.Message, reason.Code))
	}
	f.mu.Lock()
	f.done++
	f.mu.Unlock()
	out := f.out
	if f.to.path == standardStream {
		out = f.err
	}
	return f.status.Print(func() error {
		if f.json {
			return terminal.WriteJSON(out, job)
		}
		if saved != "" {
			label += " -> " + saved
		}
		_, err := fmt.Fprintln(out, terminal.Plain(strings.TrimSpace(job.ID+"  "+string(job.Status)+"  "+label)))
		return err
	})
}

func (f *follower) note(format string, args ...any) {
	_ = f.status.Print(func() error { f.console.note(format, args...); return nil })
}

// fail counts a job that did not succeed. The only job's reason is the command's last word; among many it is said at once.
func (f *follower) fail(label string, reason error) {
	if label != "" {
		reason = fmt.Errorf("%s: %w", label, reason)
	}
	f.mu.Lock()
	f.failed++
	f.failure = reason
	f.mu.Unlock()
	if f.total > 1 {
		f.note("%v", reason)
	}
}

// verdict is the command's error, once no job is being followed.
func (f *follower) verdict(err error) error {
	if err == nil && f.total > 1 && f.failed > 0 {
		return fmt.Errorf("%d of %d jobs did not succeed", f.failed, f.total)
	}
	return cmp.Or(err, f.failure)
}

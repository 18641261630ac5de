//go:build unix

package e2e

import (
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

func TestKilledServerFinishesJobAndDelivery(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t, append([]string{"--lease", "2s"}, g.command("tr a-z A-Z")...)...)
	s.hang.Store(true)
	job := s.submit(wire.NewJob{}, "abc")
	unanswered, gone := s.wantWebhooks("job.queued"), g.reached()

	s.kill()
	if runtime.GOOS == "linux" {
		gone()
	}
	g.open()
	s.hang.Store(false)
	s.restart()

	if again := s.wantWebhooks("job.queued"); again.body != unanswered.body {
		t.Errorf("sent %s and then %s", unanswered.body, again.body)
	}
	s.wantWebhooks("job.running", "job.running", "job.succeeded")
	s.wantOutput(job, "ABC")
	s.stop()
	if left := must(filepath.Glob(filepath.Join(s.dir, "ringback-work-*")))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCleanStopOfTheServerCostsNoRun(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t, append([]string{"--job-runs", "1", "--lease", "1h"}, g.command("cat")...)...)
	job := s.submit(wire.NewJob{}, "abc")
	gone := g.reached()
	s.stop()
	gone()
	g.open()
	s.restart()
	s.wantOutput(s.finish(job, wire.JobSucceeded), "abc")
}

func TestRemoteWorkerRidesOutARestart(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t, "--job-runs", "1")
	w := s.work(append([]string{"--workers", "1"}, g.command("cat")...)...)
	job := s.submit(wire.NewJob{}, "abc")
	g.reached()
	s.kill()
	g.open()
	w.await("does not answer")
	s.restart()
	s.wantOutput(s.finish(job, wire.JobSucceeded), "abc")
	s.finish(s.submit(wire.NewJob{}, "next"), wire.JobSucceeded)
}

func TestSecondSignalStopsAtOnce(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t)
	w := s.work(g.command("cat")...)
	s.submit(wire.NewJob{}, "abc")
	g.reached()
	// With its server gone, a clean stop is slow: it tries to hand the job back.
	s.kill()
	w.signal(syscall.SIGTERM)
	w.await("stopping")
	// The log line does not promise that the first signal's handler is gone yet.
	go func() {
		for w.cmd.Process.Signal(syscall.SIGTERM) == nil {
			runtime.Gosched()
		}
	}()
	if code := w.wait(); code != -1 {
		t.Errorf("exit code %d, want death by the signal", code)
	}
}

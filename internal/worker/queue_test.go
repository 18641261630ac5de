//go:build unix

package worker

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/wire"
)

// queue stands in for a server. It hands out the same job again and again.
type queue struct {
	claim       wire.Claim
	file        string
	claims      chan struct{}
	ends        chan end
	confinement config.Confinement

	output  *output
	outputs []output
}

type output struct{ name, content string }

// end is what a server learns of a run.
type end struct {
	success *wire.Success
	failure *wire.Failure
	output  *output
	// outputs is set in place of output if there are several.
	outputs []output
}

func newQueue(t testing.TB, job wire.Job, content string) *queue {
	t.Helper()
	q := &queue{
		claim:       wire.Claim{Job: job, Lease: "the-lease", MaxOutputs: 1000, LeaseTerms: wire.LeaseTerms{LeaseSeconds: 30, TimeoutSeconds: 30}},
		file:        filepath.Join(t.TempDir(), "blob"),
		claims:      make(chan struct{}),
		ends:        make(chan end, 1),
		confinement: config.Confinement{MaxRunDisk: 1 << 30, Unconfined: runtime.GOOS != "linux"},
	}
	if err := os.WriteFile(q.file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return q
}

// start works q until the test ends, or stop is called.
func (q *queue) start(t testing.TB, settings config.Queue) (stop func()) {
	t.Helper()
	if err := Check(settings.Command); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := Run(ctx, q, Options{Queue: settings, Confinement: q.confinement, ServerURL: "http://127.0.0.1:1", Log: slog.New(slog.DiscardHandler)}); err != nil {
			t.Error(err)
		}
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return stop
}

func (q *queue) runOnce() end {
	q.claims <- struct{}{}
	return <-q.ends
}

func (q *queue) Claim(ctx context.Context, _ string, _ int, _ time.Duration) ([]wire.Claim, error) {
	select {
	case <-q.claims:
		q.output = nil
		q.outputs = nil
		return []wire.Claim{q.claim}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *queue) Input(context.Context, string) (io.ReadCloser, error) { return os.Open(q.file) }

func (q *queue) ClaimWith(ctx context.Context, name string, _ wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error) {
	return q.Claim(ctx, name, 1, wait)
}

// InputAt gives each file after the first its own name as its content.
func (q *queue) InputAt(_ context.Context, _ string, index int) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(q.claim.Job.Files[index].Name)), nil
}

func (q *queue) PutOutputs(_ context.Context, _ string, outputs []client.Output) error {
	for _, o := range outputs {
		content, err := io.ReadAll(o.Content)
		if err != nil {
			return err
		}
		q.outputs = append(q.outputs, output{o.Name, string(content)})
	}
	return nil
}

func (q *queue) PutOutput(_ context.Context, _, name string, r io.Reader) error {
	content, err := io.ReadAll(r)
	q.output = &output{name, string(content)}
	return err
}

func (q *queue) Progress(context.Context, string, wire.Progress) (wire.LeaseTerms, error) {
	return q.claim.LeaseTerms, nil
}

func (q *queue) Watch(ctx context.Context, _ string, _ time.Duration) error {
	<-ctx.Done()
	return ctx.Err()
}

func (q *queue) Succeed(_ context.Context, _ string, s wire.Success) (wire.Job, error) {
	if s.Output != nil {
		q.output = &output{s.Output.Name, string(s.Output.Data)}
	}
	q.ends <- end{success: &s, output: q.output, outputs: q.outputs}
	return wire.Job{}, nil
}

func (q *queue) Fail(_ context.Context, _ string, f wire.Failure) (wire.Job, error) {
	q.ends <- end{failure: &f, output: q.output, outputs: q.outputs}
	return wire.Job{}, nil
}

func (q *queue) Release(context.Context, string) error {
	q.ends <- end{}
	return nil
}

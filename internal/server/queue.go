package server

import (
	"context"
	"io"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/wire"
)

var ownWorker = client.WorkerName() + " (server)"

// localQueue gives the server's own workers the job service as remote ones see it over HTTP.
type localQueue struct{ jobs *job.Service }

var _ client.FilesQueue = localQueue{}

func (q localQueue) Claim(ctx context.Context, queue string, limit int, wait time.Duration) ([]wire.Claim, error) {
	return q.ClaimWith(ctx, queue, wire.ClaimRequest{Max: limit}, wait)
}

func (q localQueue) ClaimWith(ctx context.Context, queue string, request wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error) {
	return q.jobs.Claim(ctx, account.Caller{Role: wire.RoleWorker, Worker: ownWorker}, queue, request, wait)
}

func (q localQueue) Input(ctx context.Context, lease string) (io.ReadCloser, error) {
	return q.InputAt(ctx, lease, 0)
}

func (q localQueue) InputAt(ctx context.Context, lease string, index int) (io.ReadCloser, error) {
	file, err := q.jobs.Input(ctx, lease, index)
	if err != nil {
		return nil, err
	}
	return file.File, nil
}

func (q localQueue) PutOutput(ctx context.Context, lease, name string, r io.Reader) error {
	return q.jobs.PutOutput(ctx, lease, name, r)
}

func (q localQueue) PutOutputs(ctx context.Context, lease string, outputs []client.Output) error {
	return q.jobs.PutOutputs(ctx, lease, func(yield func(job.Part, error) bool) {
		for _, output := range outputs {
			more := yield(job.Part{Name: output.Name, Content: output.Content}, nil)
			if !more {
				return
			}
		}
	})
}

func (q localQueue) Progress(_ context.Context, lease string, p wire.Progress) (wire.LeaseTerms, error) {
	return q.jobs.Progress(ownWorker, lease, p)
}

func (q localQueue) Watch(ctx context.Context, lease string, wait time.Duration) error {
	_, err := q.jobs.Watch(ctx, lease, wait)
	return err
}

func (q localQueue) Succeed(_ context.Context, lease string, s wire.Success) (wire.Job, error) {
	return q.jobs.Succeed(lease, s)
}

func (q localQueue) Fail(_ context.Context, lease string, f wire.Failure) (wire.Job, error) {
	return q.jobs.Fail(lease, f)
}

func (q localQueue) Release(_ context.Context, lease string) error { return q.jobs.Release(lease) }

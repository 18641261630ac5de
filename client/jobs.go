package client

import (
	"context"
	"iter"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Submit starts a job whose files come from URLs or an earlier job, or that has none. It takes [Wait] and [IdempotencyKey].
func (c *Client) Submit(ctx context.Context, j wire.NewJob, opts ...CallOption) (wire.Job, error) {
	return call[wire.Job](ctx, c, create("/v1/jobs").json(j).with(opts...))
}

// Job returns a job. It takes [Wait].
func (c *Client) Job(ctx context.Context, id string, opts ...CallOption) (wire.Job, error) {
	return call[wire.Job](ctx, c, get("/v1/jobs/{}", id).with(opts...))
}

// Await returns a job once its status is final, whichever that is.
func (c *Client) Await(ctx context.Context, id string) (wire.Job, error) {
	for {
		job, err := c.Job(ctx, id, Wait(30*time.Second))
		if err != nil || job.Status.Final() {
			return job, err
		}
	}
}

// Jobs lists jobs, newest first.
func (c *Client) Jobs(ctx context.Context, f wire.JobFilter) iter.Seq2[wire.Job, error] {
	return all[wire.Job](ctx, c, "/v1/jobs", f)
}

// CancelJob ends a job that has not finished.
func (c *Client) CancelJob(ctx context.Context, id string) (wire.Job, error) {
	return call[wire.Job](ctx, c, post("/v1/jobs/{}/cancel", id).idempotent())
}

// CancelJobs ends all the unfinished jobs that match, or with DryRun only counts them.
func (c *Client) CancelJobs(ctx context.Context, which wire.BulkCancel) (wire.Canceled, error) {
	r := post("/v1/jobs/cancel").json(which)
	r.repeatable = which.DryRun // A repeat would miscount, and end jobs that came meanwhile.
	return call[wire.Canceled](ctx, c, r)
}

// Rerun starts a new job on a finished one's files and input. It takes [Wait] and [IdempotencyKey].
func (c *Client) Rerun(ctx context.Context, id string, opts ...CallOption) (wire.Job, error) {
	return call[wire.Job](ctx, c, create("/v1/jobs/{}/rerun", id).with(opts...))
}

// DeleteJob removes a job with its files, events and deliveries.
func (c *Client) DeleteJob(ctx context.Context, id string) error {
	return c.do(ctx, del("/v1/jobs/{}", id))
}

// Queues lists the queues.
func (c *Client) Queues(ctx context.Context) iter.Seq2[wire.Queue, error] {
	return all[wire.Queue](ctx, c, "/v1/queues", wire.Page{})
}

// Queue returns one queue, with what it takes.
func (c *Client) Queue(ctx context.Context, name string) (wire.Queue, error) {
	return call[wire.Queue](ctx, c, get("/v1/queues/{}", name))
}

// JobToken makes a token with which a page submits some jobs, and reaches those alone. It takes [IdempotencyKey].
func (c *Client) JobToken(ctx context.Context, n wire.NewJobToken, opts ...CallOption) (wire.JobToken, error) {
	return call[wire.JobToken](ctx, c, create("/v1/job-tokens").json(n).with(opts...))
}

// Links makes links to a succeeded job's outputs, which need no key.
func (c *Client) Links(ctx context.Context, id string, n wire.NewLinks) (wire.Links, error) {
	return call[wire.Links](ctx, c, post("/v1/jobs/{}/links", id).json(n).idempotent())
}

package client

import (
	"context"
	"io"
	"strconv"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Queue is what a [Worker] needs of a server. [*Client] provides it over HTTP,
// and the server provides it to its own workers directly. Either way a refusal
// is a [*wire.Problem], with the status 409 for a lost lease.
type Queue interface {
	Claim(ctx context.Context, queue string, max int, wait time.Duration) ([]wire.Claim, error)
	Input(ctx context.Context, lease string) (io.ReadCloser, error)
	PutOutput(ctx context.Context, lease, name string, r io.Reader) error
	Progress(ctx context.Context, lease string, p wire.Progress) (wire.LeaseTerms, error)
	Watch(ctx context.Context, lease string, wait time.Duration) error
	Succeed(ctx context.Context, lease string, s wire.Success) (wire.Job, error)
	Fail(ctx context.Context, lease string, f wire.Failure) (wire.Job, error)
	Release(ctx context.Context, lease string) error
}

// FilesQueue is a [Queue] whose jobs may have several files and outputs.
type FilesQueue interface {
	Queue
	ClaimWith(ctx context.Context, queue string, request wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error)
	InputAt(ctx context.Context, lease string, index int) (io.ReadCloser, error)
	PutOutputs(ctx context.Context, lease string, outputs []Output) error
}

var _ FilesQueue = (*Client)(nil)

// Output is one of the files that a run has made. It can seek, so that a broken upload can be repeated.
type Output struct {
	Name    string
	Content io.ReadSeeker
}

// Claim takes up to limit jobs from a queue, waiting up to wait for the first.
func (c *Client) Claim(ctx context.Context, queue string, limit int, wait time.Duration) ([]wire.Claim, error) {
	return c.ClaimWith(ctx, queue, wire.ClaimRequest{Max: limit}, wait)
}

// ClaimWith is [Client.Claim] with all the fields of a claim.
func (c *Client) ClaimWith(ctx context.Context, queue string, request wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error) {
	r := post("/v1/queues/{}/claim", queue).json(request).with(Wait(wait), asWorker)
	list, err := call[wire.List[wire.Claim]](ctx, c, r)
	return list.Data, err
}

// Lease returns the terms of a lease without renewing it.
func (c *Client) Lease(ctx context.Context, lease string) (wire.LeaseTerms, error) {
	return call[wire.LeaseTerms](ctx, c, get("/v1/lease").bearer(lease))
}

// Watch returns nil if the lease still holds after wait, and a 409 as soon as it is lost.
func (c *Client) Watch(ctx context.Context, lease string, wait time.Duration) error {
	return c.do(ctx, get("/v1/lease").bearer(lease).with(Wait(wait)))
}

// Input downloads the first file of the lease's job.
func (c *Client) Input(ctx context.Context, lease string) (io.ReadCloser, error) {
	return c.input(ctx, get("/v1/lease/input").bearer(lease))
}

// InputAt downloads the file at an index of the Files of the lease's job.
func (c *Client) InputAt(ctx context.Context, lease string, index int) (io.ReadCloser, error) {
	return c.input(ctx, get("/v1/lease/inputs/{}", strconv.Itoa(index)).bearer(lease))
}

func (c *Client) input(ctx context.Context, r *request) (io.ReadCloser, error) {
	file, err := c.download(ctx, r)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// PutOutput uploads the job's output. A name that is only an extension goes after the input's name.
func (c *Client) PutOutput(ctx context.Context, lease, name string, content io.Reader) error {
	r := put("/v1/lease/output").bearer(lease).filter(wire.Output{Name: name})
	r.header.Set("Content-Type", "application/octet-stream")
	r.body = newBody(content)
	return c.do(ctx, r)
}

// PutOutputs uploads all of the job's outputs, in order and in place of any earlier ones. Their names must differ.
func (c *Client) PutOutputs(ctx context.Context, lease string, outputs []Output) error {
	files := make([]File, len(outputs))
	for i, output := range outputs {
		files[i] = File{Name: output.Name, Content: output.Content}
	}
	return c.do(ctx, put("/v1/lease/outputs").bearer(lease).form(nil, files))
}

// Progress renews a lease and says how far its job is.
func (c *Client) Progress(ctx context.Context, lease string, p wire.Progress) (wire.LeaseTerms, error) {
	r := post("/v1/lease/progress").bearer(lease).json(p).with(asWorker)
	r.repeatable = !p.NewIteration
	return call[wire.LeaseTerms](ctx, c, r)
}

// Succeed ends the job well.
func (c *Client) Succeed(ctx context.Context, lease string, s wire.Success) (wire.Job, error) {
	return call[wire.Job](ctx, c, post("/v1/lease/succeed").bearer(lease).json(s).idempotent())
}

// Fail ends the run badly.
func (c *Client) Fail(ctx context.Context, lease string, f wire.Failure) (wire.Job, error) {
	return call[wire.Job](ctx, c, post("/v1/lease/fail").bearer(lease).json(f).idempotent())
}

// Release hands the job back to its queue, which costs it no run.
func (c *Client) Release(ctx context.Context, lease string) error {
	return c.do(ctx, post("/v1/lease/release").bearer(lease).idempotent())
}

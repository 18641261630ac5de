package client

import (
	"context"
	"io"
	"mime"
	"net/url"
	"strconv"

	"github.com/ringback-dev/ringback/wire"
)

// File is a file to submit.
type File struct {
	Name    string
	Content io.Reader
}

// SubmitFile is [Client.SubmitFiles] for one file, under the name j.FileName.
func (c *Client) SubmitFile(ctx context.Context, j wire.NewJob, file io.Reader, opts ...CallOption) (wire.Job, error) {
	return c.SubmitFiles(ctx, j, []File{{Name: j.FileName, Content: file}}, opts...)
}

// SubmitFiles streams files to the server and starts one job on them, in this order.
// It is tried again only if every file can seek. It takes [Wait] and [IdempotencyKey].
func (c *Client) SubmitFiles(ctx context.Context, j wire.NewJob, files []File, opts ...CallOption) (wire.Job, error) {
	r := create("/v1/jobs").with(opts...)
	return call[wire.Job](ctx, c, r.form(r.jobFields(j), files))
}

// jobFields returns a job as form fields: a list as a repeated field, and JSON as its text.
func (r *request) jobFields(j wire.NewJob) url.Values {
	fields := url.Values{"file_urls": j.FileURLs, "webhook_events": j.WebhookEvents}
	if len(j.Input) > 0 {
		fields.Set("input", string(j.Input))
	}
	if len(j.Metadata) > 0 {
		fields.Set("metadata", string(j.Metadata))
	}
	j.FileURLs, j.WebhookEvents, j.Input, j.Metadata = nil, nil, nil, nil
	for name, value := range r.members(j) {
		fields.Set(name, plain(value))
	}
	return fields
}

// Download is a file on its way from the server. Close it.
type Download struct {
	io.ReadCloser
	Name        string
	ContentType string
	// Size is the number of bytes to come, or -1 if the server did not say.
	Size int64
}

// Output downloads a job's output, or a zip of several. For one output it takes [From].
func (c *Client) Output(ctx context.Context, id string, opts ...CallOption) (*Download, error) {
	return c.download(ctx, get("/v1/jobs/{}/output", id).with(opts...))
}

// OutputAt downloads the file at an index of a job's Outputs. It takes [From].
func (c *Client) OutputAt(ctx context.Context, id string, index int, opts ...CallOption) (*Download, error) {
	return c.download(ctx, get("/v1/jobs/{}/outputs/{}", id, strconv.Itoa(index)).with(opts...))
}

func (c *Client) download(ctx context.Context, r *request) (*Download, error) {
	resp, err := c.open(ctx, r) //nolint:bodyclose // The Download closes it.
	if err != nil {
		return nil, err
	}
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // The name is optional.
	return &Download{
		ReadCloser:  resp.Body,
		Name:        params["filename"],
		ContentType: resp.Header.Get("Content-Type"),
		Size:        resp.ContentLength,
	}, nil
}

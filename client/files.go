package client

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"mime/multipart"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/wire"
)

// SubmitFile streams file to the server and starts a job on it, under the name
// j.FileName. Only a file that can seek is tried again. It takes [Wait] and [IdempotencyKey].
func (c *Client) SubmitFile(ctx context.Context, j wire.NewJob, file io.Reader, opts ...CallOption) (wire.Job, error) {
	r := create("/v1/jobs").with(opts...)

	// The form is written around the file's place, so the file passes through no buffer.
	var buf bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&buf)
	for name, value := range r.members(wire.NewJob{
		Account: j.Account, Queue: j.Queue, FileURL: j.FileURL, FileName: j.FileName,
		WebhookURL: j.WebhookURL, WebhookSecret: j.WebhookSecret,
	}) {
		_ = form.WriteField(name, plain(value))
	}
	if len(j.Input) > 0 {
		_ = form.WriteField("input", string(j.Input))
	}
	for _, event := range j.WebhookEvents {
		_ = form.WriteField("webhook_events", event)
	}
	// A control character would break the part's header. The field above has the name as it is.
	_, _ = form.CreateFormFile("file", cmp.Or(strings.Join(strings.FieldsFunc(j.FileName, unicode.IsControl), ""), "file"))
	head := buf.Len()
	_ = form.Close()

	r.header.Set("Content-Type", form.FormDataContentType())
	r.body = newBody(buf.Bytes()[:head], file, buf.Bytes()[head:])
	return call[wire.Job](ctx, c, r)
}

// Download is a file on its way from the server. Close it.
type Download struct {
	io.ReadCloser
	Name        string
	ContentType string
	// Size is the number of bytes to come, or -1 if the server did not say.
	Size int64
}

// Output downloads a job's output. It takes [From].
func (c *Client) Output(ctx context.Context, id string, opts ...CallOption) (*Download, error) {
	return c.download(ctx, get("/v1/jobs/{}/output", id).with(opts...))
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

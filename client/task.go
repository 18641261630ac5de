package client

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// Task is one run of a job. Its methods wait for a server that is away, until ctx ends.
type Task struct {
	Job wire.Job
	// Lease is the credential for this job alone.
	Lease string
	// Traceparent is the W3C trace context of the job's submission, or empty.
	Traceparent string
	// MaxOutputBytes is the largest output that the server takes, or 0 if it has not said.
	MaxOutputBytes int64

	loop *loop
	// output goes with the success.
	output *wire.InlineOutput
}

// maxInlineOutput is the largest output that waits for the success, which spares a request and a commit.
const maxInlineOutput = 16 << 10

// HasFile reports whether the job came with a file.
func (t *Task) HasFile() bool { return t.Job.FileName != "" }

// ReadInput calls read with the job's file, which is empty if it has none. If
// the download breaks, it calls read again with the file from its start.
func (t *Task) ReadInput(ctx context.Context, read func(file io.Reader) error) error {
	if !t.HasFile() {
		return read(strings.NewReader(""))
	}
	var readErr error
	err := t.loop.persist(ctx, func() error {
		file, err := t.loop.Queue.Input(ctx, t.Lease)
		if err != nil {
			return err
		}
		defer file.Close()
		download, ok := file.(*Download)
		if !ok {
			// A local file does not break, and read may have a use for its type.
			readErr = read(file)
			return nil
		}
		source := &errorNoter{r: download}
		readErr = read(source)
		return source.err
	})
	if err != nil {
		return err
	}
	return readErr
}

// PutOutput stores the job's output, named as for [Client.PutOutput]. If the
// server refuses it, the error is a [*Failure] with the server's message.
func (t *Task) PutOutput(ctx context.Context, name string, content io.ReadSeeker) error {
	size, seekErr := content.Seek(0, io.SeekEnd)
	if seekErr != nil {
		return seekErr
	}
	if t.output = nil; size <= maxInlineOutput {
		t.output = &wire.InlineOutput{Output: wire.Output{Name: name}, Data: make([]byte, size)}
		_, seekErr = content.Seek(0, io.SeekStart)
		_, err := io.ReadFull(content, t.output.Data)
		return cmp.Or(seekErr, err)
	}
	err := t.loop.persist(ctx, func() error {
		if _, seekErr = content.Seek(0, io.SeekStart); seekErr != nil {
			return nil //nolint:nilerr // Another try would not help; it is returned below.
		}
		return t.loop.Queue.PutOutput(ctx, t.Lease, name, content)
	})
	if seekErr != nil {
		return seekErr
	}
	return asFailure(err, "")
}

// Progress says how far the job is. The lease is renewed without it.
func (t *Task) Progress(ctx context.Context, p wire.Progress) error {
	return t.loop.persist(ctx, func() error {
		_, err := t.loop.Queue.Progress(ctx, t.Lease, p)
		return err
	})
}

// errorNoter tells a broken download from its reader's own errors.
type errorNoter struct {
	r   io.Reader
	err error
}

func (n *errorNoter) Read(p []byte) (int, error) {
	count, err := n.r.Read(p)
	if err != nil && err != io.EOF {
		n.err = err
	}
	return count, err
}

func validJSON(data []byte) bool { return jsontext.Value(data).IsValid(wire.Options) }

// printable makes a program's bytes fit for JSON and for a database's text column.
func printable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

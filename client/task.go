package client

import (
	"context"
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
	// MaxOutputs is the most outputs that it takes, likewise.
	MaxOutputs int

	loop *loop
	// output goes with the success.
	output *wire.InlineOutput
}

// Progress says how far the job is. The lease is renewed without it.
func (t *Task) Progress(ctx context.Context, p wire.Progress) error {
	return t.loop.persist(ctx, func() error {
		_, err := t.loop.Queue.Progress(ctx, t.Lease, p)
		return err
	})
}

func validJSON(data []byte) bool { return jsontext.Value(data).IsValid(wire.Options) }

// printable makes a program's bytes fit for JSON and for a database's text column.
func printable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

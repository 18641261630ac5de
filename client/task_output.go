package client

import (
	"context"
	"errors"
	"io"

	"github.com/ringback-dev/ringback/wire"
)

// maxInlineOutput is the largest output that waits for the success, which spares a request and a commit.
const maxInlineOutput = 16 << 10

// PutOutput stores the job's only output, named as for [Client.PutOutput]. If
// the server refuses it, the error is a [*Failure] with the server's message.
func (t *Task) PutOutput(ctx context.Context, name string, content io.ReadSeeker) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size <= maxInlineOutput {
		return t.holdOutput(name, content, size)
	}
	return t.upload(ctx, []Output{{Name: name, Content: content}}, func(outputs []Output) error {
		return t.loop.Queue.PutOutput(ctx, t.Lease, name, outputs[0].Content)
	})
}

// PutOutputs is [Task.PutOutput] for one output or more, in order and in place of any earlier ones. Their names must differ.
func (t *Task) PutOutputs(ctx context.Context, outputs ...Output) error {
	switch {
	case len(outputs) == 0:
		return errors.New("PutOutputs got no output")
	case len(outputs) == 1:
		return t.PutOutput(ctx, outputs[0].Name, outputs[0].Content)
	case t.loop.files == nil:
		return errOneFile
	}
	return t.upload(ctx, outputs, func(outputs []Output) error { return t.loop.files.PutOutputs(ctx, t.Lease, outputs) })
}

func (t *Task) holdOutput(name string, content io.ReadSeeker, size int64) error {
	_, err := content.Seek(0, io.SeekStart)
	if err != nil {
		return err
	}
	data := make([]byte, size)
	_, err = io.ReadFull(content, data)
	if err != nil {
		return err
	}
	t.output = &wire.InlineOutput{Output: wire.Output{Name: name}, Data: data}
	return nil
}

// upload calls send with the outputs from their starts until the server has answered, or one cannot be read.
func (t *Task) upload(ctx context.Context, outputs []Output, send func([]Output) error) error {
	t.output = nil
	var readErr error
	watched := make([]Output, len(outputs))
	for i, output := range outputs {
		watched[i] = Output{Name: output.Name, Content: watchedOutput{output.Content, &readErr}}
	}
	err := t.loop.persist(ctx, func() (err error) {
		for _, output := range watched {
			_, _ = output.Content.Seek(0, io.SeekStart) // A failure is in readErr.
		}
		if readErr == nil {
			err = send(watched)
		}
		if readErr != nil {
			return nil //nolint:nilerr // Another try would not help; it is returned below.
		}
		return err
	})
	if readErr != nil {
		return readErr
	}
	return asFailure(err, "")
}

// watchedOutput notes an output's own errors, which would otherwise look like a server that is away.
type watchedOutput struct {
	content io.ReadSeeker
	err     *error
}

func (w watchedOutput) Read(p []byte) (int, error) {
	n, err := w.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		*w.err = err
	}
	return n, err
}

func (w watchedOutput) Seek(offset int64, whence int) (int64, error) {
	position, err := w.content.Seek(offset, whence)
	if err != nil {
		*w.err = err
	}
	return position, err
}

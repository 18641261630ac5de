package client

import (
	"context"
	"io"
	"strings"

	"github.com/ringback-dev/ringback/wire"
)

// Files returns the job's files, in order. From a server that does not list them, the one file has the size -1.
func (t *Task) Files() []wire.File {
	if len(t.Job.Files) == 0 && t.Job.FileName != "" {
		return []wire.File{{Name: t.Job.FileName, Size: -1}}
	}
	return t.Job.Files
}

// HasFile reports whether the job came with a file.
func (t *Task) HasFile() bool { return len(t.Files()) > 0 }

// ReadInput is [Task.ReadInputAt] for the job's first file, which is empty if it has none.
func (t *Task) ReadInput(ctx context.Context, read func(file io.Reader) error) error {
	if !t.HasFile() {
		return read(strings.NewReader(""))
	}
	return t.ReadInputAt(ctx, 0, read)
}

// ReadInputAt calls read with the file at an index of [Task.Files]. If the
// download breaks, it calls read again with the file from its start.
func (t *Task) ReadInputAt(ctx context.Context, index int, read func(file io.Reader) error) error {
	if index != 0 && t.loop.files == nil {
		return errOneFile
	}
	var readErr error
	err := t.loop.persist(ctx, func() error {
		file, err := t.openInput(ctx, index)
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

func (t *Task) openInput(ctx context.Context, index int) (io.ReadCloser, error) {
	if index == 0 {
		return t.loop.Queue.Input(ctx, t.Lease)
	}
	return t.loop.files.InputAt(ctx, t.Lease, index)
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

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

// upload is one argument of submit.
type upload struct {
	// label is the argument, which is empty for a job without a file.
	label string
	isURL bool
	// size is negative for a pipe, which can be read only once.
	size int64
}

// findUploads checks every file before any is sent. Their size is negative if it is not known.
func findUploads(arguments []string) (uploads []upload, size int64, err error) {
	if len(arguments) == 0 {
		return []upload{{}}, 0, nil
	}
	for _, argument := range arguments {
		u := upload{label: argument, isURL: strings.HasPrefix(argument, "https://") || strings.HasPrefix(argument, "http://")}
		if argument == standardStream {
			u.size = -1
		} else if !u.isURL {
			info, err := os.Stat(argument)
			if err != nil {
				return nil, 0, fileError(err)
			}
			if info.IsDir() {
				return nil, 0, fmt.Errorf("%s is a folder; name its files, as in %s", argument, filepath.Join(argument, "*"))
			}
			u.size = info.Size()
			if !info.Mode().IsRegular() {
				u.size = -1
			}
		}
		uploads = append(uploads, u)
		if size < 0 || u.size < 0 {
			size = -1
		} else {
			size += u.size
		}
	}
	return uploads, size, nil
}

func (u upload) send(ctx context.Context, f *follower, job wire.NewJob, options []client.CallOption) (made wire.Job, err error) {
	content := &metered{Reader: f.in, status: f.status}
	switch {
	case u.label == "" || u.isURL:
		job.FileURL = u.label
		return f.Submit(ctx, job, options...)
	case u.label != standardStream:
		file, err := os.Open(u.label)
		if err != nil {
			return made, err
		}
		defer file.Close()
		content.Reader = file
		job.FileName = cmp.Or(job.FileName, strings.ToValidUTF8(filepath.Base(u.label), "_"))
	}
	made, err = f.SubmitFile(ctx, job, content, options...)
	if err != nil {
		content.takeBack()
	}
	return made, err
}

// metered moves the upload's bar as it is read.
type metered struct {
	io.Reader
	status *terminal.Status
	// read is atomic because net/http may still be reading a pipe after a refusal.
	read atomic.Int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.read.Add(int64(n))
	m.status.Uploaded(int64(n))
	return n, err
}

// Seek lets the client try a file again.
func (m *metered) Seek(offset int64, whence int) (int64, error) {
	file, ok := m.Reader.(io.Seeker)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	m.takeBack()
	return file.Seek(offset, whence)
}

func (m *metered) takeBack() {
	if n := m.read.Swap(0); n > 0 {
		m.status.Uploaded(-n)
	}
}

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

// upload is what one job is made of.
type upload struct {
	// label is empty for a job without a file.
	label string
	// args are all URLs, or none is.
	args []fileArg
}

// groupFiles makes an upload of each argument, or one of them all.
func groupFiles(args []fileArg, oneJob bool) (uploads []upload, err error) {
	if len(args) == 0 {
		return []upload{{}}, nil
	}
	if !oneJob || len(args) == 1 {
		for _, s := range args {
			uploads = append(uploads, upload{s.argument, []fileArg{s}})
		}
		return uploads, nil
	}
	stdin := 0
	for _, s := range args {
		if s.isURL != args[0].isURL {
			return nil, errors.New("--one-job: a job has files or URLs, not both")
		}
		if s.argument == standardStream {
			stdin++
		}
	}
	if stdin > 1 {
		return nil, errors.New("--one-job: standard input can be only one of the files")
	}
	return []upload{{fmt.Sprintf("%s and %d more", args[0].argument, len(args)-1), args}}, nil
}

func (u upload) arguments() (all []string) {
	for _, s := range u.args {
		all = append(all, s.argument)
	}
	return all
}

// identity tells the upload from the others under one --idempotency-key.
func (u upload) identity() string { return strings.Join(u.arguments(), "\x00") }

func (u upload) send(ctx context.Context, f *follower, job wire.NewJob, options []client.CallOption) (wire.Job, error) {
	switch {
	case len(u.args) == 0:
	case !u.args[0].isURL:
		return u.sendFiles(ctx, f, job, options)
	case len(u.args) == 1:
		job.FileURL = u.args[0].argument
	default:
		job.FileURLs = u.arguments()
	}
	return f.Submit(ctx, job, options...)
}

func (u upload) sendFiles(ctx context.Context, f *follower, job wire.NewJob, options []client.CallOption) (wire.Job, error) {
	files := make([]client.File, len(u.args))
	contents := make([]metered, len(u.args))
	for i, s := range u.args {
		contents[i] = metered{Reader: f.in, status: f.status}
		files[i].Content = &contents[i]
		if s.argument == standardStream {
			continue
		}
		file, err := os.Open(s.argument)
		if err != nil {
			return wire.Job{}, err
		}
		defer file.Close()
		contents[i].Reader = file
		files[i].Name = strings.ToValidUTF8(filepath.Base(s.argument), "_")
	}
	if len(files) == 1 {
		job.FileName = cmp.Or(job.FileName, files[0].Name)
		files[0].Name = job.FileName
	}
	made, err := f.SubmitFiles(ctx, job, files, options...)
	if err != nil {
		for i := range contents {
			contents[i].takeBack()
		}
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

package job

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Download is a job's file, open for reading, or else a zip of several. The caller closes it.
type Download struct {
	Name string
	// ContentType is empty if only the content can tell it.
	ContentType string
	// Tag never stands for other content.
	Tag string
	// File is nil for a zip.
	File io.ReadSeekCloser
	// WriteZip makes the zip as it writes it, in constant memory.
	WriteZip func(io.Writer) error
}

// Close closes the file.
func (d *Download) Close() error {
	if d.File == nil {
		return nil
	}
	return d.File.Close()
}

type inline struct{ *bytes.Reader }

func (inline) Close() error { return nil }

func (s *Service) open(ctx context.Context, key string) (io.ReadSeekCloser, error) {
	row, err := s.Store.File(ctx, key)
	if err != nil {
		return nil, err
	}
	if row != nil && row.Inline {
		return inline{bytes.NewReader(row.Data)}, nil
	}
	content, err := s.Blobs.Get(ctx, key)
	if row == nil && errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(http.StatusNotFound, "", "the job's file has just been deleted")
	}
	return content, err
}

// openAt opens one of some files. kind names them in a refusal.
func (s *Service) openAt(ctx context.Context, kind string, files []store.JobFile, index int) (*Download, error) {
	if index < 0 || index >= len(files) {
		return nil, problem.New(http.StatusNotFound, "", "the job has %d %s, which are numbered from 0", len(files), kind)
	}
	f := files[index]
	content, err := s.open(ctx, f.Key)
	if err != nil {
		return nil, err
	}
	d := &Download{Name: f.Name, Tag: f.Key, File: content}
	if f.Type != "" {
		d.ContentType = mediatype.Of(f.Name, f.Type)
	}
	return d, nil
}

// Input opens one of a leased job's files.
func (s *Service) Input(ctx context.Context, token string, index int) (*Download, error) {
	j, err := s.leased(ctx, token)
	if err != nil {
		return nil, err
	}
	files := s.filesOfStep(j, j.StepQueue)
	if len(files) == 0 {
		return nil, problem.New(http.StatusNotFound, "", "the job has no file")
	}
	return s.openAt(ctx, "files", files, index)
}

func (s *Service) findOutputs(ctx context.Context, who account.Caller, id string) (*store.Job, error) {
	if err := MayHaveJobs(who); err != nil {
		return nil, err
	}
	j, err := s.Store.JobOutputs(ctx, store.ParseID(id))
	if j == nil || !reaches(who, j.Account, j.Token) {
		return nil, cmp.Or(err, problem.NotFound("job", id))
	}
	return j, nil
}

func (s *Service) listOutputs(ctx context.Context, who account.Caller, id string) (*store.Job, []store.JobFile, error) {
	j, err := s.findOutputs(ctx, who, id)
	if err != nil {
		return nil, nil, err
	}
	if !hasOutput(j) {
		return nil, nil, problem.New(http.StatusNotFound, "", "the job has no output file; its status is %s", j.Status)
	}
	return j, j.Outputs.List(), nil
}

// Output opens a succeeded job's output, or a zip of its outputs if it has several.
func (s *Service) Output(ctx context.Context, who account.Caller, id string) (*Download, error) {
	j, files, err := s.listOutputs(ctx, who, id)
	if err != nil {
		return nil, err
	}
	if len(files) <= 1 {
		return s.openAt(ctx, "outputs", files, 0)
	}
	name, err := outputName(j.FileName, ".zip")
	writeZip := func(w io.Writer) error { return s.writeZip(ctx, w, files, j.Created().Time()) }
	return &Download{Name: name, ContentType: "application/zip", Tag: j.String(), WriteZip: writeZip}, err
}

// OutputAt opens one of a succeeded job's outputs.
func (s *Service) OutputAt(ctx context.Context, who account.Caller, id string, index int) (*Download, error) {
	_, files, err := s.listOutputs(ctx, who, id)
	if err != nil {
		return nil, err
	}
	return s.openAt(ctx, "outputs", files, index)
}

// cleanName is [filename.Clean] for the name in a request's field.
func cleanName(field, name string) (string, error) {
	name, err := filename.Clean(name)
	if err != nil {
		return "", problem.Invalid(field, "%v", err)
	}
	return name, nil
}

package job

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Download is a job's file, open for reading.
type Download struct {
	io.ReadSeekCloser
	Name string
	// Tag never stands for other content.
	Tag string
}

type inline struct{ *bytes.Reader }

func (inline) Close() error { return nil }

func (s *Service) openFile(ctx context.Context, key, name string) (*Download, error) {
	row, err := s.Store.File(ctx, key)
	if err != nil {
		return nil, err
	}
	if row != nil && row.Inline {
		return &Download{inline{bytes.NewReader(row.Data)}, name, key}, nil
	}
	content, err := s.Blobs.Get(ctx, key)
	if row == nil && errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(http.StatusNotFound, "", "the job's file has just been deleted")
	}
	return &Download{content, name, key}, err
}

// cleanName is [filename.Clean] for the name in a request's field.
func cleanName(field, name string) (string, error) {
	name, err := filename.Clean(name)
	if err != nil {
		return "", problem.Invalid(field, "%v", err)
	}
	return name, nil
}

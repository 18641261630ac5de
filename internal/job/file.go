package job

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/internal/problem"
)

const maxNameBytes = 255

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

// cleanName returns the last part of a name as a client gave it, on any system, cut to a length that keeps its extension.
func cleanName(field, name string) (string, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", problem.Invalid(field, "the file's name holds a line break or another control character")
	}
	if name = strings.ToValidUTF8(name, "_"); name == "" || name == "." || name == ".." {
		return "file", nil
	}
	if ext := path.Ext(name); len(name) > maxNameBytes {
		if len(ext) > 20 {
			ext = ""
		}
		name = strings.ToValidUTF8(name[:100], "") + ext
	}
	return name, nil
}

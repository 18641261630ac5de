package job

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/internal/store"
)

const (
	// MaxInline is the largest file kept in the database, where it shares the commit's one sync.
	MaxInline = 16 << 10
	// MaxStaging is the longest that a file may wait to be named in a commit. After it, it counts as an orphan.
	MaxStaging   = 24 * time.Hour
	maxNameBytes = 255
)

// Staged is a file that has been received whole, and belongs to no job yet.
type Staged struct {
	row   store.File
	began time.Time
	// Hash is the hex SHA-256 of the content, if it was asked for.
	Hash string
	// taken says that a commit names it, or may.
	taken bool
}

// InMemory returns how many of its bytes are.
func (f *Staged) InMemory() int64 { return int64(len(f.row.Data)) }

// Stage stores what r holds, in constant memory. The caller defers [Service.Discard].
// field names the file in a refusal. An error of r is returned as it is.
// Hashing takes longer than storing, and is needed only to tell a repeated submission.
func (s *Service) Stage(_ context.Context, field string, r io.Reader, hashed bool) (*Staged, error) {
	limit := s.Config.Limits.MaxFileSize
	f, hash := &Staged{row: store.File{Key: blob.NewKey()}, began: time.Now()}, sha256.New()
	also := io.Discard
	if hashed {
		also = hash
	}
	r = &limited{r, int64(limit), func() error { return problem.TooLarge(field, limit, "--max-file-size") }}
	head, err := io.ReadAll(io.LimitReader(r, MaxInline+1))
	switch {
	case err != nil:
	case len(head) <= MaxInline:
		f.row = store.File{Key: inlinePrefix + f.row.Key, Inline: true, Data: head}
		_, err = also.Write(head)
	default:
		err = s.Blobs.Put(f.row.Key, io.MultiReader(bytes.NewReader(head), r), also)
	}
	if err != nil {
		return nil, err
	}
	if hashed {
		f.Hash = hex.EncodeToString(hash.Sum(nil))
	}
	return f, nil
}

// limited fails a read past its limit, where [io.LimitReader] would pass for the end of the file.
type limited struct {
	io.Reader
	left   int64
	refuse func() error
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.refuse()
	}
	return n, err
}

// Discard removes a staged file, unless a job has taken it. f may be nil.
func (s *Service) Discard(f *Staged) {
	if f != nil && !f.taken && !f.row.Inline {
		if s.Blobs.Delete(f.row.Key) != nil {
			s.doom(f.row.Key)
		}
	}
}

// attach names a staged file in a write, and returns its key.
func attach(tx *store.Tx, f *Staged) (string, error) {
	if time.Since(f.began) > MaxStaging {
		return "", problem.New(http.StatusRequestTimeout, "", "the upload took more than %s", MaxStaging)
	}
	tx.AddFile(f.row)
	tx.OnCommit(func() { f.taken = true })
	return f.row.Key, nil
}

// keepIfUnsure leaves files to the sweep of orphans when a commit has failed, since it may have reached the disk.
// One that found no room has not, and its files would keep the disk full.
func keepIfUnsure(err error, files ...*Staged) error {
	for _, f := range files {
		if f != nil && errors.Is(err, problem.ErrUnavailable) && !errors.Is(err, syscall.ENOSPC) {
			f.taken = true
		}
	}
	return err
}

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

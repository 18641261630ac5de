package job

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	// MaxInline is the largest file kept in the database, where it shares the commit's one sync.
	MaxInline = 16 << 10
	// MaxStaging is the longest that a file may wait to be named in a commit. After it, it counts as an orphan.
	MaxStaging = 24 * time.Hour
)

// Staged is a file that has been received whole, and belongs to no job yet.
type Staged struct {
	row   store.File
	size  int64
	began time.Time
	// Hash is the hex SHA-256 of the content, if it was asked for.
	Hash string
	// Type is what its content shows.
	Type string
	// upload is nil for a file that is inline or was never begun.
	upload *capacity.Upload
	// refusal is why the file was read and not stored, or nil.
	refusal error
	// taken says that a commit names it, or may.
	taken bool
}

// InMemory returns how many of its bytes are.
func (f *Staged) InMemory() int64 { return int64(len(f.row.Data)) }

// staging says how a file is received.
type staging struct {
	// field names the file in a refusal.
	field string
	// account is whose room it takes, or "" if that is not known yet.
	account string
	// token is the job token that sends it, or nil.
	token   *store.JobToken
	purpose capacity.Purpose
	hashed  bool
	// noInline sends even a small file to the file store.
	noInline bool
	// isUpload says that its job is not made yet, and will be refused if the quota is used up.
	isUpload bool
}

// Stage stores an upload, in constant memory. The caller defers [Service.Discard].
// field names the file in a refusal. An error of r is returned as it is.
// Hashing takes longer than storing, and is needed only to tell a repeated submission.
func (s *Service) Stage(ctx context.Context, who account.Caller, field string, r io.Reader, hashed bool) (*Staged, error) {
	return s.stage(ctx, staging{field: field, account: who.Account, token: who.Token, purpose: capacity.NewWork, hashed: hashed, isUpload: true}, r)
}

func (s *Service) stage(ctx context.Context, how staging, r io.Reader) (*Staged, error) {
	limit := s.Config.Limits.MaxFileSize
	content := &limited{Reader: r, limit: int64(limit), refuse: func() error { return problem.TooLarge(how.field, limit, "--max-file-size") }}
	f := &Staged{row: store.File{Key: blob.NewKey()}, began: time.Now()}
	hash := sha256.New()
	also := io.Discard
	if how.hashed {
		also = hash
	}
	head, err := io.ReadAll(io.LimitReader(content, MaxInline+1))
	if err != nil {
		return nil, err
	}
	f.Type = mediatype.Detect(head[:min(len(head), mediatype.HeadBytes)])
	if len(head) <= MaxInline && !how.noInline {
		f.row = store.File{Key: store.InlinePrefix + f.row.Key, Inline: true, Data: head}
		_, err = also.Write(head)
	} else {
		err = s.putBlob(ctx, how, f, head, content, also)
	}
	if err != nil {
		return nil, err
	}
	f.size = content.read
	if how.hashed {
		f.Hash = hex.EncodeToString(hash.Sum(nil))
	}
	return f, nil
}

func (s *Service) putBlob(ctx context.Context, how staging, f *Staged, head []byte, rest *limited, hash io.Writer) (err error) {
	content := io.MultiReader(bytes.NewReader(head), rest)
	var a *store.Account
	if how.account != "" {
		a, err = s.Store.Account(ctx, how.account)
		if err != nil {
			return err
		}
	}
	if a != nil && how.purpose == capacity.NewWork {
		rest.lower(a.MaxFileSize, func() error { return tooLargeFor(a, how.field) })
	}
	if t := how.token; t != nil {
		rest.lower(t.MaxFileSize, func() error { return tooLargeForToken(t, how.field) })
		if t.Used >= t.Jobs && !how.hashed {
			return errUsedUp(t)
		}
		if t.Used >= t.Jobs {
			// It may repeat the token's last submission, and must then get the first answer again.
			f.refusal = errUsedUp(t)
			return s.skip(ctx, how.account, content, hash)
		}
	}
	if a != nil && how.isUpload {
		exceeded, err := s.quotaExceeded(ctx, a)
		if err != nil {
			return err
		}
		if exceeded {
			f.refusal = errQuotaReopened // which only a job that is not refused after all will meet
			return s.skip(ctx, how.account, content, hash)
		}
	}
	f.upload = s.Disks.Receive(ctx, a, how.purpose, content)
	err = s.Blobs.Put(f.row.Key, f.upload, hash)
	if err == nil {
		return nil
	}
	f.upload.Done()
	f.refusal = f.upload.Refusal
	if f.refusal != nil && how.hashed {
		// It may repeat the very submission that has filled the room, and must then get the first answer again.
		return s.skip(ctx, how.account, content, hash)
	}
	return err
}

// skippedKiBPerSecond paces an account's uploads that are not stored, which no disk slows down.
const skippedKiBPerSecond = 64 << 10

// skip reads a file only to hash it.
func (s *Service) skip(ctx context.Context, account string, content io.Reader, hash io.Writer) error {
	for {
		if err := s.skipped.AwaitCredit(ctx, account); err != nil {
			return err
		}
		n, err := io.CopyN(hash, content, 256<<10)
		s.skipped.Charge(account, int(n>>10))
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

var errQuotaReopened = problem.New(http.StatusServiceUnavailable, "", "the account's quota was used up as the file came, so it was not stored; now there is room, so try again")

// limited fails a read past its limit, where [io.LimitReader] would pass for the end of the file.
type limited struct {
	io.Reader
	read, limit int64
	refuse      func() error
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	l.read += int64(n)
	if l.read > l.limit {
		return 0, l.refuse()
	}
	return n, err
}

// lower replaces the limit with one that is less, and is not [store.Unlimited].
func (l *limited) lower(limit int64, refuse func() error) {
	if limit != store.Unlimited && limit < l.limit {
		l.limit = limit
		l.refuse = refuse
	}
}

package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	uploadLifetime = 24 * time.Hour
	// partBytes is the most that one commit adds to an upload, and so the most that a crash makes its client send again.
	partBytes = 16 << 20
	// maxParts bounds the requests of one upload, besides those parts.
	maxParts = 4096
	// triesPerFile is how many uploads a token may have open for each file that it may still submit.
	triesPerFile = 3
)

// Resumable is a file that comes in several requests, and that a submit then takes.
type Resumable struct {
	ID               string
	Length, Received int64
	// Name may be empty. Metadata is the client's own.
	Name, Metadata string
	Expires        time.Time
}

func viewUpload(u *store.Upload) Resumable {
	return Resumable{ID: u.String(), Length: u.Length, Received: u.Received, Name: u.Name, Metadata: u.Metadata, Expires: u.Expires.Time()}
}

// BeginUpload makes an upload with the Length, Name and Metadata of r, for the account that the request names.
func (s *Service) BeginUpload(ctx context.Context, who account.Caller, named string, r Resumable) (Resumable, error) {
	u, err := s.prepareUpload(who, named, r)
	if err != nil {
		return r, err
	}
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return r, err
	}
	return store.Decide(s.Store, store.Of(u.Account), func(tx *store.Tx) (Resumable, error) {
		row := u
		row.ID = tx.NewID()
		row.Expires = tx.Now().Add(uploadLifetime)
		if err := s.admitUpload(tx, &row, free); err != nil {
			return r, err
		}
		tx.AddUpload(&row)
		return viewUpload(&row), nil
	})
}

func (s *Service) prepareUpload(who account.Caller, named string, r Resumable) (u store.Upload, err error) {
	u = store.Upload{Length: r.Length, Metadata: r.Metadata}
	if who.Token != nil {
		u.Token = who.Token.Seq
	}
	u.Account, err = accountFor(who, named)
	if err == nil && r.Name != "" {
		u.Name, err = cleanName("filename", r.Name)
	}
	if limit := s.Config.Limits.MaxFileSize; err == nil && r.Length > int64(limit) {
		err = problem.TooLarge("file", limit, "--max-file-size")
	}
	return u, err
}

// admitUpload refuses at once a file that could never be submitted.
func (s *Service) admitUpload(tx *store.Tx, u *store.Upload, free store.Stored) error {
	a, err := account.LockActive(tx, u.Account)
	if err != nil {
		return err
	}
	free.Files -= u.Length
	err = cmp.Or(checkSizes(&a, "file", []store.JobFile{{Size: u.Length}}), capacity.Check(&a, store.Stored{Files: u.Length, Rows: 1}, free, capacity.NewWork))
	if err != nil || u.Token == 0 {
		return err
	}
	t, ok := tx.JobToken(u.Token)
	if !ok {
		return errTokenEnded
	}
	u.Expires = min(u.Expires, t.Expires)
	queue := s.Config.Queue(t.Queue)
	first, _ := tx.Queue(s.firstStep(t.Queue))
	switch {
	case t.Used >= t.Jobs:
		return errUsedUp(&t)
	case t.MaxFileSize != store.Unlimited && u.Length > t.MaxFileSize:
		return tooLargeForToken(&t, "file")
	case t.Uploads >= triesPerFile*(t.Jobs-t.Used)*int64(s.maxFiles(&queue, &first)):
		return problem.Forbidden("the job token has %d uploads open, which is the most for the files that it may submit; resume or delete one", t.Uploads)
	}
	return nil
}

func errNoUpload(id string) error {
	return problem.New(http.StatusNotFound, "", "no upload %.140q; it may have expired, or a job may have taken it", id)
}

func (s *Service) findUpload(ctx context.Context, who account.Caller, id string) (*store.Upload, error) {
	if err := MayHaveJobs(who); err != nil {
		return nil, err
	}
	u, err := s.Store.Upload(ctx, store.ParseID(id))
	if !u.IsOpen(s.Store.Now()) || !reaches(who, u.Account, u.Token) {
		return nil, cmp.Or(err, errNoUpload(id))
	}
	return u, nil
}

// Resumable returns an upload that is open.
func (s *Service) Resumable(ctx context.Context, who account.Caller, id string) (Resumable, error) {
	u, err := s.findUpload(ctx, who, id)
	if err != nil {
		return Resumable{}, err
	}
	return viewUpload(u), nil
}

// untilError ends at a reader's error as if that were its end, and keeps the error.
type untilError struct {
	io.Reader
	err error
}

func (r *untilError) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(p)
	}
	if r.err != nil {
		return n, io.EOF
	}
	return n, nil
}

// Append adds content to an upload that has received so many bytes. If the content breaks off, what came before that is kept.
func (s *Service) Append(ctx context.Context, who account.Caller, id string, received int64, content io.Reader) (Resumable, error) {
	u, err := s.findUpload(ctx, who, id)
	if err != nil {
		return Resumable{}, err
	}
	if u.Received != received {
		return Resumable{}, errOffset(u)
	}
	// The client that has gone is the one that will resume.
	ctx = context.WithoutCancel(ctx)
	source := &untilError{Reader: content}
	for source.err == nil {
		if err := s.appendPart(ctx, u, io.LimitReader(source, partBytes)); err != nil {
			return Resumable{}, err
		}
	}
	if !errors.Is(source.err, io.EOF) {
		return Resumable{}, source.err
	}
	return viewUpload(u), nil
}

func errOffset(u *store.Upload) error {
	return problem.Conflict("the upload has %d bytes; go on from there", u.Received)
}

// appendPart commits one part, unless another request has added one meanwhile. It brings u up to date.
func (s *Service) appendPart(ctx context.Context, u *store.Upload, content io.Reader) error {
	file, err := s.stage(ctx, staging{field: "file", account: u.Account, purpose: capacity.NewWork}, content)
	if err != nil {
		return err
	}
	part := []Upload{{Staged: file}}
	defer s.Discard(part...)
	if file.size == 0 {
		return nil
	}
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return err
	}
	after, err := store.Decide(s.Store, store.Of(u.Account), func(tx *store.Tx) (store.Upload, error) {
		now, ok := tx.Upload(u.ID)
		switch {
		case !ok:
			return now, errNoUpload(u.String())
		case now.Received != u.Received:
			return now, errOffset(&now)
		case now.Received+file.size > now.Length:
			return now, problem.New(http.StatusRequestEntityTooLarge, "", "the content is longer than the upload's length of %d bytes", now.Length)
		case now.Parts >= maxParts+now.Length/partBytes:
			return now, problem.New(http.StatusRequestEntityTooLarge, "", "the upload has come in %d requests, which is the most; begin again with larger chunks", maxParts)
		}
		a, _ := tx.Account(u.Account)
		if err := capacity.Check(&a, storedBy(part), free, capacity.NewWork); err != nil {
			return now, err
		}
		_, err := attach(tx, u.Account, part)
		tx.AddUploadPart(&now, filesOf(part)[0])
		return now, err
	})
	keepIfUnsure(err, part)
	if err == nil {
		*u = after
	}
	return err
}

// DeleteUpload ends an upload that no job has taken.
func (s *Service) DeleteUpload(ctx context.Context, who account.Caller, id string) error {
	found, err := s.findUpload(ctx, who, id)
	if err != nil {
		return err
	}
	return s.Store.Write(store.Of(found.Account), func(tx *store.Tx) error {
		if u, ok := tx.Upload(found.ID); ok {
			tx.EndUpload(&u)
		}
		return nil
	})
}

// RemovingUploads is the background work that removes those which have ended or expired.
func (s *Service) RemovingUploads() chore.Chore {
	const uploadsPerWrite = 16
	return chore.Chore{Name: "remove uploads", Single: true, Every: time.Minute, Wake: store.UploadEnded, Step: func(ctx context.Context) (bool, error) {
		return store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (bool, error) {
			expired, err := tx.ExpiredUploads(ctx, uploadsPerWrite)
			for i := range expired {
				tx.EndUpload(&expired[i])
				blobs, removeErr := tx.RemoveUpload(ctx, &expired[i], chunk)
				s.removeBlobs(tx, blobs)
				err = cmp.Or(err, removeErr)
			}
			return len(expired) > 0, err
		})
	}}
}

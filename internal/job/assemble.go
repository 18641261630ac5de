package job

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// assemble joins the parts of each resumable upload that a submission names into one of its draft's files.
// It leaves an upload that is not there to the write, since the request may be a repeat.
func (s *Service) assemble(ctx context.Context, who account.Caller, d *draft, sub *Submission) error {
	if err := s.checkFileLimit(d.field, len(sub.Uploads)); err != nil {
		return err
	}
	var found []*store.Upload
	for _, given := range sub.Uploads {
		id := path.Base(strings.TrimSpace(given))
		u, err := s.findUpload(ctx, who, id)
		switch {
		case problem.Is(err, http.StatusNotFound) || err == nil && u.Account != d.row.Account:
			d.refusal = problem.Invalid(d.field, "%v", errNoUpload(id))
			return nil
		case err != nil:
			return err
		case u.Received < u.Length:
			return problem.Invalid(d.field, "the upload %s has %d of its %d bytes", id, u.Received, u.Length)
		case slices.Contains(d.resumed, u.ID):
			return problem.Invalid(d.field, "the upload %s is named twice", id)
		}
		found = append(found, u)
		d.resumed = append(d.resumed, u.ID)
	}
	for _, u := range found {
		file, err := s.joinParts(ctx, u, len(found) > 1)
		if err != nil {
			return err
		}
		d.uploads = append(d.uploads, Upload{cmp.Or(u.Name, "file"+mediatype.Extension(file.Type)), file})
	}
	return d.nameUploads(sub)
}

// joinParts takes the room of an output, since the parts count too until the submit's write.
func (s *Service) joinParts(ctx context.Context, u *store.Upload, ofSeveral bool) (*Staged, error) {
	// A small request asks for this copy, and may be refused after it and sent again. So wasted copies are paced.
	if err := s.skipped.AwaitCredit(ctx, u.Account); err != nil {
		return nil, err
	}
	keys, err := s.Store.UploadParts(ctx, u)
	if err != nil {
		return nil, err
	}
	parts := &partsReader{keys: keys, open: func(key string) (io.ReadCloser, error) { return s.open(ctx, key) }}
	defer parts.close()
	file, err := s.stage(ctx, staging{field: "uploads", account: u.Account, purpose: capacity.Output, noInline: ofSeveral}, parts)
	if err != nil {
		s.skipped.Charge(u.Account, int(u.Length>>10))
	}
	return file, err
}

// partsReader reads files one after another, with one open at a time.
type partsReader struct {
	keys    []string
	open    func(key string) (io.ReadCloser, error)
	present io.ReadCloser
}

func (r *partsReader) Read(p []byte) (n int, err error) {
	if r.present == nil && len(r.keys) == 0 {
		return 0, io.EOF
	}
	if r.present == nil {
		next, err := r.open(r.keys[0])
		if err != nil {
			return 0, err
		}
		r.present = next
		r.keys = r.keys[1:]
	}
	n, err = r.present.Read(p)
	if err == io.EOF {
		r.close()
		return n, nil
	}
	return n, err
}

func (r *partsReader) close() {
	if r.present != nil {
		_ = r.present.Close() // it was only read
		r.present = nil
	}
}

// discardAssembled removes the files that the drafts have made of their own, unless a job has taken them.
func (s *Service) discardAssembled(drafts []draft) {
	for _, d := range drafts {
		if len(d.resumed) == 0 {
			continue
		}
		for _, u := range d.uploads {
			if !u.taken {
				s.skipped.Charge(d.row.Account, int(u.size>>10))
			}
		}
		s.Discard(d.uploads...)
	}
}

// takeUploads ends the uploads of a draft, so that each makes one job. One that is still open had all its parts when they were joined.
func takeUploads(tx *store.Tx, d *draft) error {
	for _, id := range d.resumed {
		u, ok := tx.Upload(id)
		if !ok {
			return problem.Invalid(d.field, "%v", errNoUpload(id.String()))
		}
		tx.EndUpload(&u)
	}
	return nil
}

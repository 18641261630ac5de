package job

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/support/wait"
	"github.com/ringback-dev/ringback/wire"
)

// fetchDelays are the waits before each further try of a download whose failure may pass.
var fetchDelays = []time.Duration{time.Second, 4 * time.Second, 16 * time.Second}

// fetchError is the customer's to see. Any other error is Ringback's own, and fails no job.
type fetchError struct{ error }

func (e fetchError) Unwrap() error { return e.error }

type fetchReader struct{ io.Reader }

func (r fetchReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = fetchError{err}
	}
	return n, err
}

// failsTheJob tells a fault of the customer's URL or limits from one of the server's, which passes.
func failsTheJob(err error) bool {
	if _, ok := errors.AsType[fetchError](err); ok {
		return true
	}
	p := problem.As(err)
	return p != nil && p.Status < http.StatusInternalServerError
}

// download stages a job's file, and returns the name that it is to have. All tries together have --fetch-timeout.
func (s *Service) download(ctx context.Context, j *store.Job) (file *Staged, name string, err error) {
	raw, err := seal.Open[string](s.Box, j.FileURL)
	if err != nil {
		return nil, "", err
	}
	u, err := egress.Parse(raw, false)
	if err != nil {
		return nil, "", fetchError{err}
	}
	deadline := time.Now().Add(s.Config.FetchTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	go s.whenNotPending(ctx, j.ID, cancel)
	for _, delay := range fetchDelays {
		file, name, err = s.tryDownload(ctx, j, u)
		retryAfter, mayPass := egress.MayPass(err)
		delay = max(delay, retryAfter)
		if !mayPass || delay >= time.Until(deadline) {
			return file, name, err
		}
		if wait.For(ctx, delay) != nil {
			return nil, "", err
		}
	}
	return s.tryDownload(ctx, j, u)
}

func (s *Service) tryDownload(ctx context.Context, j *store.Job, u *egress.URL) (*Staged, string, error) {
	served, err := s.Egress.Get(ctx, u)
	if err != nil {
		return nil, "", fetchError{err}
	}
	defer served.Close()
	name := servedName(j, served)
	content, err := served.Decoded(name)
	if err != nil {
		return nil, "", fetchError{err}
	}
	file, err := s.stage(ctx, staging{account: j.Account, purpose: capacity.NewWork, hashed: j.Deduplicate}, fetchReader{content})
	return file, name, err
}

// servedName prefers the customer's name for a file to the server's, and that to the URL's.
func servedName(j *store.Job, served *egress.Served) string {
	redirected := filename.Mend(served.Path)
	switch {
	case !j.NamedByURL:
		return j.FileName
	case served.Name != "":
		return filename.Mend(served.Name)
	case filename.Extension(redirected) != "":
		return redirected
	}
	return j.FileName
}

// whenNotPending calls stop once a job has been canceled or deleted, unless ctx ends first.
func (s *Service) whenNotPending(ctx context.Context, id store.ID, stop func()) {
	changed, unwatch := s.Store.Watch(store.JobChanged(id.Seq))
	defer unwatch()
	for {
		if j, err := s.Store.Job(ctx, id); err == nil && (j == nil || j.Status != wire.JobPending) {
			stop()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

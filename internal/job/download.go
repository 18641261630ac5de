package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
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

// download stages a job's files, one after another. All together have --fetch-timeout and --max-request-size.
// The caller discards those that it returns, also beside an error.
func (s *Service) download(ctx context.Context, j *store.Job) (files []Upload, err error) {
	lines, err := seal.Open[string](s.Box, j.FileURL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Config.FetchTimeout)
	defer cancel()
	go s.whenNotPending(ctx, j.ID, cancel)
	urls := strings.Split(lines, "\n")
	for i, raw := range urls {
		file, err := s.downloadOne(ctx, j, raw, len(urls) > 1)
		if err != nil && len(urls) > 1 {
			err = fmt.Errorf("file_urls[%d]: %w", i, err)
		}
		if err != nil {
			return files, err
		}
		files = append(files, file)
		if limit := s.Config.Limits.MaxRequestSize; i > 0 && storedBy(files).Total() > int64(limit) {
			return files, problem.TooLarge("file_urls", limit, "--max-request-size")
		}
	}
	return files, nil
}

// downloadOne tries again while a failure may pass. One of several is never kept in memory, since no request's share counts it.
func (s *Service) downloadOne(ctx context.Context, j *store.Job, raw string, ofSeveral bool) (Upload, error) {
	u, err := egress.Parse(raw, false)
	if err != nil {
		return Upload{}, fetchError{err}
	}
	how := staging{account: j.Account, purpose: capacity.NewWork, hashed: j.Deduplicate, noInline: ofSeveral}
	deadline, _ := ctx.Deadline()
	for _, delay := range fetchDelays {
		file, err := s.tryDownload(ctx, j, u, how)
		retryAfter, mayPass := egress.MayPass(err)
		delay = max(delay, retryAfter)
		if !mayPass || delay >= time.Until(deadline) || wait.For(ctx, delay) != nil {
			return file, err
		}
	}
	return s.tryDownload(ctx, j, u, how)
}

func (s *Service) tryDownload(ctx context.Context, j *store.Job, u *egress.URL, how staging) (Upload, error) {
	served, err := s.Egress.Get(ctx, u)
	if err != nil {
		return Upload{}, fetchError{err}
	}
	defer served.Close()
	name := servedName(j, u, served)
	content, err := served.Decoded(name)
	if err != nil {
		return Upload{}, fetchError{err}
	}
	file, err := s.stage(ctx, how, fetchReader{content})
	return Upload{name, file}, err
}

// servedName prefers the customer's name for a file to the server's, and that to the URL's.
func servedName(j *store.Job, u *egress.URL, served *egress.Served) string {
	redirected := filename.Mend(served.Path)
	switch {
	case !j.NamedByURL:
		return j.FileName
	case served.Name != "":
		return filename.Mend(served.Name)
	case filename.Extension(redirected) != "":
		return redirected
	}
	return filename.Mend(u.Path())
}

// whenNotPending calls stop once a job has been canceled or deleted, unless ctx ends first.
func (s *Service) whenNotPending(ctx context.Context, id store.ID, stop func()) {
	changed, unwatch := s.Store.Watch(store.JobChanged(id.Seq))
	defer unwatch()
	for {
		j, err := s.Store.JobState(ctx, id)
		if err == nil && (j == nil || j.Status != wire.JobPending) {
			stop()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

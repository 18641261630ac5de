package job_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// origin is a customer's file server.
type origin struct {
	URL string
	// stalled counts the open requests for /stall, which sends part of a file until mended is set.
	stalled atomic.Int64
	mended  atomic.Bool
}

func newOrigin(t *testing.T) *origin {
	o, mux := new(origin), http.NewServeMux()
	mux.HandleFunc("/file/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, servertest.Large(r.URL.RawQuery))
	})
	mux.HandleFunc("/hops/{n}", func(w http.ResponseWriter, r *http.Request) {
		next := "/file/"
		if n, _ := strconv.Atoi(r.PathValue("n")); n > 1 {
			next = "/hops/" + strconv.Itoa(n-1)
		}
		http.Redirect(w, r, next+"?"+r.URL.RawQuery, http.StatusFound)
	})
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 200<<10)) })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "90000")
		_, _ = io.WriteString(w, servertest.Large(""))
	})
	mux.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.WriteString(w, servertest.Large("")); o.mended.Load() {
			return
		}
		w.(http.Flusher).Flush()
		o.stalled.Add(1)
		<-r.Context().Done()
		o.stalled.Add(-1)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	o.URL = server.URL
	return o
}

func (o *origin) awaitStalled(t *testing.T, n int64) {
	t.Helper()
	servertest.Eventually(t, strconv.FormatInt(n, 10)+" open fetches", func() bool { return o.stalled.Load() == n })
}

func TestAFileURLIsFetchedThroughRedirects(t *testing.T) {
	s, acme := start(t, `{}`)
	j := acme.Submit(`{"file_url":"` + newOrigin(t).URL + `/hops/5?a=b"}`)
	equal(t, "the status", j.Status, wire.JobPending)
	_, lease := s.Claim()
	equal(t, "the file is intact", string(lease.Do("GET /v1/lease/input", "").Body) == servertest.Large("a=b"), true)
	wantEvents(t, acme, j.ID, "job.queued", "job.running")
}

// logged is a test whose server logs to a file.
type logged struct {
	testing.TB
	log *os.File
}

func (l logged) Output() io.Writer { return l.log }

func TestAFailedFetchSaysWhyAndASignedQueryShowsNowhere(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	s := servertest.Start(logged{t, log}, func(s *servertest.Server) {
		s.Config.FetchTimeout, s.Config.Limits.MaxFileSize = 2*time.Second, 100<<10
	})
	acme, o := s.Account("acme", `{}`), newOrigin(t)
	for path, cause := range map[string]string{"/missing": "404", "/hops/6": "redirect", "/huge": "--max-file-size", "/cut": "closed", "/stall": "time"} {
		j := acme.AwaitJob(acme.Submit(`{"file_url":"`+o.URL+path+`?sig=SIGNED"}`).ID, wire.JobFailed)
		if j.Error.Code != wire.CodeFetchFailed || !strings.Contains(j.Error.Message, cause) {
			t.Errorf("%s failed with %+v, want fetch_failed and %q", path, j.Error, cause)
		}
		wantEvents(t, acme, j.ID, "job.failed")
	}
	equal(t, "files on disk", len(s.Blobs()), 0)

	acme.Submit(`{"file_url":"` + o.URL + "/file/" + strings.Repeat("n", 300) + `.pdf?sig=SIGNED"}`)
	equal(t, "a long name", s.Work("", "").FileName, strings.Repeat("n", 100)+".pdf")
	logs, _ := os.ReadFile(log.Name())
	shown := string(s.Do("GET /v1/events", "").Want(200).Body) + string(s.Do("GET /v1/jobs", "").Want(200).Body) + string(logs)
	equal(t, "the query shows", strings.Contains(shown, "SIGNED"), false)
}

func TestCancelingAJobEndsItsFetch(t *testing.T) {
	s, acme := start(t, `{}`)
	o := newOrigin(t)
	j := acme.Submit(`{"file_url":"` + o.URL + `/stall"}`)
	o.awaitStalled(t, 1)
	acme.Do("POST /v1/jobs/"+j.ID+"/cancel", "").Want(200)
	o.awaitStalled(t, 0)
	s.Restart()
	equal(t, "files on disk", len(s.Blobs()), 0)
	wantEvents(t, acme, j.ID, "job.canceled")
}

func TestStalledFetchesHoldUpNoOtherAccountAndResumeAfterARestart(t *testing.T) {
	s, acme := start(t, `{}`)
	o := newOrigin(t)
	for range 10 {
		acme.Submit(`{"file_url":"` + o.URL + `/stall"}`)
	}
	o.awaitStalled(t, 4)
	s.Account("other", `{}`).Submit(`{"file_url":"` + o.URL + `/file/"}`)
	equal(t, "the account served", s.Work("", "").Account, "other")
	s.Stop()
	o.mended.Store(true)
	s.Resume()
	for range 10 {
		equal(t, "the account served", s.Work("", "").Account, "acme")
	}
}

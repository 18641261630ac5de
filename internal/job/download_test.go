package job_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

// serving answers with a body, under the headers that each request's query names.
func serving(t *testing.T, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), r.URL.Query())
		if w.Header().Get("Location") != "" {
			w.WriteHeader(http.StatusFound)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAFetchedFileHasTheNameThatItsServerGives(t *testing.T) {
	s, acme := start(t, `{}`)
	site := serving(t, "a")
	disposed := func(header string) string { return site + "/get?Content-Disposition=" + url.QueryEscape(header) }
	for _, c := range []struct{ url, given, want string }{
		{disposed(`attachment; filename="report.docx"`), "", "report.docx"},
		{disposed(`attachment;filename*=utf-8''B%C3%A4r.pdf;filename="Bar.pdf"`), "", "Bär.pdf"},
		{disposed(`inline; filename="../../etc/a.pdf"`), "", "a.pdf"},
		{disposed(`attachment; filename*=utf-8''a%0Ab.pdf`), "", "a_b.pdf"},
		{disposed(`attachment; filename="report.docx"`), "get", "get"},
		{disposed(`attachment`), "", "get"},
		{site + "/download.php?Location=/files/a%2520b.pdf", "", "a b.pdf"},
		{site + "/a.pdf?Location=/blobs/0123", "", "a.pdf"},
	} {
		acme.Submit(`{"file_url":"` + c.url + `","file_name":"` + c.given + `"}`)
		equal(t, c.url, s.Work("", "").FileName, c.want)
	}
}

func TestAFileServedWithGzipIsDecodedWithinTheLimit(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Limits.MaxFileSize = 100 << 10 })
	text := servertest.Large("")
	site := serving(t, zipped(text))
	for path, want := range map[string]string{"/a.csv": text, "/a.tar.gz": zipped(text), "/A.TGZ": zipped(text)} {
		acme.Submit(`{"file_url":"` + site + path + `?Content-Encoding=gzip"}`)
		_, lease := s.Claim()
		equal(t, path+" is intact", string(lease.Do("GET /v1/lease/input", "").Body) == want, true)
	}
	for file, cause := range map[string]string{
		serving(t, zipped(strings.Repeat("0", 1<<20))) + "?Content-Encoding=gzip": "--max-file-size",
		serving(t, zipped(text)[:100]) + "?Content-Encoding=gzip":                 "not whole gzip",
		serving(t, text) + "?Content-Encoding=gzip":                               "not whole gzip",
		site + "?Content-Encoding=br":                                             "Content-Encoding: br",
	} {
		j := acme.AwaitJob(acme.Submit(`{"file_url":"`+file+`"}`).ID, wire.JobFailed)
		equal(t, j.Error.Message+" names "+cause, strings.Contains(j.Error.Message, cause), true)
	}
}

func TestAFetchIsTriedAgainIfItsFailureMayPass(t *testing.T) {
	for name, c := range map[string]struct {
		fail  func(http.ResponseWriter)
		tries int64
		want  wire.JobStatus
	}{
		"503":        {func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) }, 2, wire.JobQueued},
		"not ready":  {func(w http.ResponseWriter) { w.WriteHeader(http.StatusAccepted) }, 2, wire.JobQueued},
		"a cut body": {func(w http.ResponseWriter) { w.Header().Set("Content-Length", "9") }, 2, wire.JobQueued},
		"403":        {func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) }, 1, wire.JobFailed},
		"a part":     {func(w http.ResponseWriter) { w.WriteHeader(http.StatusPartialContent) }, 1, wire.JobFailed},
		"429 for a day": {func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 1, wire.JobFailed},
	} {
		t.Run(name, func(t *testing.T) {
			_, acme := start(t, `{}`)
			var tries atomic.Int64
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if tries.Add(1) == 1 {
					c.fail(w)
				}
				_, _ = io.WriteString(w, "a")
			}))
			defer site.Close()
			acme.AwaitJob(acme.Submit(`{"file_url":"`+site.URL+`"}`).ID, c.want)
			equal(t, "the tries", tries.Load(), c.tries)
		})
	}
}

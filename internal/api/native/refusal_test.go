package native_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func wantNoJobAndNoFile(t *testing.T, s *servertest.Server) {
	t.Helper()
	if jobs := servertest.Decode[wire.List[wire.Job]](s.Do("GET /v1/jobs", "")).Data; len(jobs) > 0 || len(s.Blobs()) > 0 {
		t.Errorf("left behind: the jobs %+v and the files %v", jobs, s.Blobs())
	}
}

func TestABadSubmitNamesItsCauseAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.AllowNetwork, s.Config.Limits.MaxFileSize, s.Config.Limits.MaxRequestSize, s.Config.Limits.MaxDataSize = nil, 64<<10, 200<<10, 32<<10
	})
	acme, mock := s.Account("acme", `{}`), servertest.NewReceiver(t)
	private := strings.Replace(mock.URL, "http:", "https:", 1)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

	for _, c := range []struct {
		body   string
		status int
		cause  string
	}{
		{``, 400, "no body"},
		{`{"queue":`, 400, "ends too early"},
		{"{\n'queue'}", 400, "line 2"},
		{`{} {}`, 400, "not JSON"},
		{"{\"input\":\"\xff\"}", 400, "UTF-8"},
		{`%PDF-1.4`, 400, "multipart/form-data"},
		{`[]`, 422, "must be an object"},
		{`null`, 422, "must be an object"},
		{`{"queue":7}`, 422, "queue: must be a string"},
		{`{"queue":"nope"}`, 422, "no queue"},
		{`{"queue":"default\u0000"}`, 422, "no queue"},
		{`{"webhookUrl":"x"}`, 422, "webhookUrl: this route has no such field"},
		{`{"account":"other"}`, 404, "other"},
		{`{"file_name":"a"}`, 422, "file_name"},
		{`{"file_url":"` + private + `"}`, 422, "--allow-network"},
		{`{"file_url":"ftp://127.0.0.1/a"}`, 422, "file_url"},
		{`{"webhook_url":"` + mock.URL + `"}`, 422, "webhook_url"},
		{`{"webhook_url":"https://hooks.test/` + strings.Repeat("a", 5000) + `"}`, 422, "webhook_url"},
		{`{"webhook_url":"https://hooks.test","webhook_secret":"not base64!"}`, 422, "webhook_secret"},
		{`{"webhook_url":"https://hooks.test","webhook_events":["job.done"]}`, 422, "job.done"},
		{`{"input":"` + strings.Repeat("a", 33<<10) + `"}`, 413, "--max-data-size"},
		{`{"input":` + nested(501) + `}`, 422, "nested"},
		{`{"input":` + nested(15000) + `}`, 400, "depth"},
	} {
		acme.Do("POST /v1/jobs", c.body).WantProblem(c.status, c.cause)
	}

	file := servertest.File("file", "a.pdf", servertest.Large(""))
	for _, c := range []struct {
		part   servertest.Part
		status int
		cause  string
	}{
		{servertest.Field("queue", "nope"), 422, "no queue"},
		{servertest.Field("input", "{"), 422, "input: not JSON"},
		{servertest.Field("input", nested(501)), 422, "nested"},
		{servertest.Field("colour", "red"), 422, "colour"},
		{servertest.Field("file_url", "https://files.test/a"), 422, "not both"},
		{servertest.Field("file_name", "a\x00.pdf"), 422, "control character"},
		{servertest.Field("webhook_url", private), 422, "--allow-network"},
		{servertest.Field("webhook_url", "http://hooks.test"), 422, "--allow-http"},
		{servertest.File("document", "b.pdf", "\xff\x00"), 422, `named "file"`},
		{servertest.File("document", "b.pdf", ""), 422, `named "file"`},
		{file, 422, "one file"},
	} {
		acme.Upload("POST /v1/jobs", file, c.part).WantProblem(c.status, c.cause)
	}
	acme.Upload("POST /v1/jobs", servertest.Field("file", "a.pdf")).WantProblem(422, "file=@")
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", strings.Repeat("a", 64<<10+1))).WantProblem(413, "64 KiB", "--max-file-size")
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", strings.Repeat("a", 201<<10))).WantProblem(413, "--max-request-size")
	acme.As("wrong").Upload("POST /v1/jobs", file).WantProblem(401, "wrong")
	s.Upload("POST /v1/jobs", file).WantProblem(422, "account")

	body, contentType := servertest.Form(file)
	acme.Do("POST /v1/jobs", body, "Content-Type", "multipart/form-data").WantProblem(400, "boundary")
	acme.Do("POST /v1/jobs", body, "Content-Type", "multipart/form-data; boundary=other").WantProblem(400, "boundary")
	acme.Do("POST /v1/jobs", body[:len(body)-100], "Content-Type", contentType).WantProblem(400, "cut off")
	acme.Do("POST /v1/jobs", body, "Content-Type", contentType, "Content-Encoding", "gzip").WantProblem(415, "Content-Encoding")
	wantNoJobAndNoFile(t, s)
}

func TestAFormCutAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	body, contentType := servertest.Form(servertest.File("file", "a.pdf", "content"), servertest.Field("queue", "default"))
	for cut := range len(body) - len("\r\n") {
		acme.Do("POST /v1/jobs", body[:cut], "Content-Type", contentType).WantProblem(400, "multipart")
	}
	wantNoJobAndNoFile(t, s)
	acme.Do("POST /v1/jobs", strings.TrimSpace(body), "Content-Type", contentType).Want(202)
}

func TestAnUploadCutOffHalfWayLeavesNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	body, contentType := servertest.Form(servertest.File("file", "a.pdf", strings.Repeat("a", 1<<20)))
	fmt.Fprintf(conn, "POST /v1/jobs HTTP/1.1\r\nHost: test\r\nX-API-Key: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		acme.Key, contentType, len(body), body[:len(body)/2])
	servertest.Eventually(t, "the file to be begun", func() bool { return len(s.Blobs()) == 1 })
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusBadRequest || !strings.Contains(string(answer), "cut off") {
		t.Errorf("answered %d %s, want 400 and the cause", resp.StatusCode, answer)
	}
	wantNoJobAndNoFile(t, s)
}

func TestABrowsersEmptyFileInputCountsAsMissing(t *testing.T) {
	t.Parallel()
	acme := servertest.Start(t).Account("acme", `{}`)
	if j := servertest.Decode[wire.Job](acme.Upload("POST /v1/jobs", servertest.Field("file", ""))); j.FileName != "" {
		t.Errorf("the job has the file %q, want none", j.FileName)
	}
}

func TestABadQueryOrRouteNamesItsCause(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for query, cause := range map[string]string{
		"limit=1001": "limit", "limit=x": "limit", "limit=1&limit=2": "more than once", "after=x": "after",
		"since=yesterday": "since", "status=done": "status", "colour=red": "colour",
	} {
		s.Do("GET /v1/jobs?"+query, "").WantProblem(422, cause)
	}
	s.Do("GET /v1/jobs/nope", "").WantProblem(404, "nope")
	s.Do("GET /v1/nope", "").WantProblem(404, "/docs")
	s.Do("PUT /v1/jobs", "").WantProblem(405, "GET or POST")
	s.Do("POST /v1/queues/a%20b/claim", "").WantProblem(422, "name")
	s.Do("POST /v1/queues/default/claim", `{"max":1001}`).WantProblem(422, "max")
}

package native_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const tusContent = "application/offset+octet-stream"

// tus is a client of that protocol.
type tus struct{ servertest.Caller }

func (c tus) do(route, body string, headers ...string) servertest.Answer {
	return c.Do(route, body, append(headers, "Tus-Resumable", "1.0.0")...)
}

func (c tus) create(length int, name string) servertest.Answer {
	return c.do("POST /v1/uploads", "", "Upload-Length", strconv.Itoa(length), "Upload-Metadata", "filename "+base64.StdEncoding.EncodeToString([]byte(name))+",flag")
}

func (c tus) begin(length int, name string) string {
	return c.create(length, name).Want(201).Header.Get("Location")
}

func (c tus) send(url string, offset int, content string) servertest.Answer {
	return c.do("PATCH "+url, content, "Content-Type", tusContent, "Upload-Offset", strconv.Itoa(offset))
}

func (c tus) offset(url string) int {
	n, _ := strconv.Atoi(c.do("HEAD "+url, "").Want(200).Header.Get("Upload-Offset"))
	return n
}

func (c tus) storedBytes() int64 {
	return servertest.Decode[wire.Account](c.Do("GET /v1/accounts/me", "")).StoredBytes
}

func TestAnUploadThatIsCutResumesAndBecomesAJob(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := tus{s.Account("acme", `{}`)}
	noise := make([]byte, 20<<20) // more than one part
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	content := string(noise)
	url := acme.begin(len(content), "Über.bin")

	const cut = 17<<20 + 5
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(conn, "PATCH %s HTTP/1.1\r\nHost: a\r\nX-Api-Key: %s\r\nTus-Resumable: 1.0.0\r\nUpload-Offset: 0\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		url, acme.Key, tusContent, len(content), content[:cut])
	conn.Close()
	servertest.Eventually(t, "all that was sent to be kept", func() bool { return acme.offset(url) == cut })
	submit := `{"uploads":["` + s.URL() + url + `"]}`
	acme.Do("POST /v1/jobs", submit).WantProblem(422, "uploads", strconv.Itoa(cut))

	s.Restart()
	acme.send(url, 0, "again").WantProblem(409, strconv.Itoa(cut))
	acme.send(url, cut, content[cut:cut+3]).Want(204)
	acme.send(url, cut+3, content[cut+3:]+"more").WantProblem(413, "length")
	acme.send(url, cut+3, content[cut+3:]).Want(204)
	j := servertest.Decode[wire.Job](acme.Do("POST /v1/jobs", submit, "Idempotency-Key", "k"))
	if again := servertest.Decode[wire.Job](acme.Do("POST /v1/jobs", submit, "Idempotency-Key", "k")); again.ID != j.ID || j.FileName != "Über.bin" {
		t.Errorf("the job is %s of %q, and its repeat %s", j.ID, j.FileName, again.ID)
	}
	acme.Do("POST /v1/jobs", submit).WantProblem(422, "no upload")
	_, lease := s.Claim()
	if string(lease.Do("GET /v1/lease/input", "").Want(200).Body) != content {
		t.Error("the worker's file differs from the upload")
	}
	servertest.Eventually(t, "the parts to be removed", func() bool { return len(s.Blobs()) == 1 })
	acme.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
	if left := acme.storedBytes(); left != 0 {
		t.Errorf("the account still counts %d bytes", left)
	}
}

func TestUploadsThatNoJobTakesAreRemoved(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	acme := tus{s.Account("acme", `{}`)}
	leaving := tus{s.Account("leaving", `{}`)}
	large := servertest.Large("")
	var urls []string
	for _, c := range []tus{acme, acme, leaving} {
		url := c.do("POST /v1/uploads", large, "Upload-Length", "100000", "Content-Type", tusContent).Want(201).Header.Get("Location")
		c.send(url, len(large), "small").Want(204)
		urls = append(urls, url)
	}
	leaving.Do("POST /v1/job-tokens", "").Want(201)
	acme.do("POST "+urls[0], "", "X-HTTP-Method-Override", "DELETE").Want(204)
	s.Do("DELETE /v1/accounts/leaving", "").Want(204)
	servertest.Eventually(t, "the two that have ended to be removed", func() bool { return len(s.Blobs()) == 1 })
	s.Clock.Advance(24 * time.Hour)
	acme.do("HEAD "+urls[1], "").Want(404)
	s.AdvanceUntil("the one that has expired to be removed", time.Minute, func() bool { return len(s.Blobs()) == 0 })
	const rows = `SELECT (SELECT count(*) FROM ringback.uploads) + (SELECT count(*) FROM ringback.upload_parts)
		+ (SELECT count(*) FROM ringback.files) + (SELECT count(*) FROM ringback.job_tokens)`
	if left := s.Numbers(rows, 1)[0]; left != 0 || acme.storedBytes() != 0 {
		t.Errorf("%d rows and %d bytes are left", left, acme.storedBytes())
	}
}

func TestAnUploadKeepsTheLimitsOfASubmit(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.Queues = map[string]config.Queue{"default": {Accepts: []string{"application/pdf"}}}
	})
	acme := tus{s.Account("acme", `{"max_stored_bytes":50000}`)}
	acme.Do("POST /v1/uploads", "", "Upload-Length", "1").WantProblem(412, "Tus-Resumable")
	acme.do("POST /v1/uploads", "", "Upload-Defer-Length", "1").WantProblem(400, "Upload-Length")
	acme.do("POST /v1/uploads", "", "Upload-Length", "1", "Upload-Metadata", "filename ?").WantProblem(400, "base64")
	acme.create(300<<20, "a").WantProblem(413, "--max-file-size")
	acme.create(60000, "a").WantProblem(413, "max_stored_bytes")

	page := tus{acme.As(servertest.Decode[wire.JobToken](acme.Do("POST /v1/job-tokens", `{"max_file_size":45000}`)).Token)}
	page.create(45001, "a").WantProblem(413, "token")
	wrong := page.begin(4, "a.pdf")
	page.do("PATCH "+wrong, "text", "Upload-Offset", "0").WantProblem(415, "Content-Type")
	page.send(wrong, 0, "text").Want(204)
	page.Do("POST /v1/jobs", `{"uploads":["`+wrong+`"]}`).WantProblem(422, "uploads", "accepts")
	others := acme.begin(0, "a")
	page.do("HEAD "+others, "").Want(404)
	page.Do("POST /v1/jobs", `{"uploads":["`+others+`"]}`).WantProblem(422, "no upload")

	// It fits the account's room once, and is in the store twice while its parts are joined.
	content := servertest.Large("%PDF-1.7\n")
	right := page.begin(len(content), "")
	page.begin(1, "a")
	page.create(1, "a").WantProblem(403, "3 uploads open")
	page.send(right, 0, content).Want(204)
	if j := page.Submit(`{"uploads":["` + right + `"]}`); j.FileName != "file.pdf" {
		t.Errorf("the file is called %q", j.FileName)
	}
	page.create(1, "a").WantProblem(403, "all the jobs")
}

func TestPagesOfTheNamedOriginsMayCallTheJobRoutesAlone(t *testing.T) {
	t.Parallel()
	const app = "https://app.example.com"
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.CORSOrigin = []string{" https://App.example.com:443/", "https://*.example.org"}
	})
	for _, c := range []struct {
		origin, path string
		allowed      bool
	}{
		{app, "/v1/jobs", true}, {app, "/v1/jobs/1/stream", true}, {app, "/v1/uploads/1", true}, {app, "/v1/links/1", true}, {app, "/v1/queues", true},
		{"https://a.example.org", "/v1/jobs", true}, {"https://example.com", "/v1/jobs", false}, {"null", "/v1/jobs", false},
		{app, "/v1/job-tokens", false}, {app, "/v1/keys", false}, {app, "/v1/queues/default/claim", false}, {app, "/dashboard", false},
	} {
		header := s.As("").Do("OPTIONS "+c.path, "", "Origin", c.origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization").Header
		if got := header.Get("Access-Control-Allow-Origin") == c.origin; got != c.allowed || header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("the preflight of %s from %s has %v", c.path, c.origin, header)
		}
	}
	refusal := s.As("").Do("GET /v1/jobs", "", "Origin", app).Want(401).Header
	if refusal.Get("Access-Control-Allow-Origin") != app || !strings.Contains(refusal.Get("Access-Control-Expose-Headers"), "Upload-Offset") {
		t.Errorf("a page cannot read an answer with %v", refusal)
	}
}

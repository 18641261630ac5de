package httpworker_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/worker/httpworker"
	"github.com/ringback-dev/ringback/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a server whose queue default posts to a service.
type fixture struct {
	*client.Client
	t   *testing.T
	ctx context.Context
}

func start(t *testing.T, q config.Queue, service http.HandlerFunc) fixture {
	t.Helper()
	if service != nil {
		mock := httptest.NewServer(service)
		t.Cleanup(mock.Close)
		q.URL = mock.URL + "/convert?mode=fast"
	}
	q.Workers = 1
	q.NoBackoff = true
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.Queues = map[string]config.Queue{config.DefaultQueue: q}
		s.Config.Limits.MaxFileSize = 4 << 20
	})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	f := fixture{Client: s.Client(), t: t, ctx: ctx}
	must(f.PutAccount(ctx, "acme", wire.AccountChange{}))
	return f
}

// submit takes each file as its name and then its content.
func (f fixture) submit(input string, files ...string) string {
	var parts []client.File
	for i := 0; i < len(files); i += 2 {
		parts = append(parts, client.File{Name: files[i], Content: strings.NewReader(files[i+1])})
	}
	job := wire.NewJob{Account: "acme"}
	if input != "" {
		job.Input = []byte(input)
	}
	if len(parts) == 0 {
		return must(f.Submit(f.ctx, job)).ID
	}
	return must(f.SubmitFiles(f.ctx, job, parts)).ID
}

func (f fixture) finish(id string, want wire.JobStatus) wire.Job {
	f.t.Helper()
	job := must(f.Await(f.ctx, id))
	if job.Status != want {
		f.t.Fatalf("the job is %s, want %s; error %+v, logs %q", job.Status, want, job.Error, job.Logs)
	}
	return job
}

func (f fixture) output(id string) (name, content string) {
	file := must(f.Output(f.ctx, id))
	defer file.Close()
	return file.Name, string(must(io.ReadAll(file)))
}

// answer takes each header as its name and then its value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFilesAndDeclaredOptionsGoAsAForm(t *testing.T) {
	t.Setenv("SERVICE_TOKEN", "the-token\n")
	q := config.Queue{
		Schema:  must(options.Compile([]byte(`{"properties":{"ranges":{"type":"string"},"scale":{"default":1.50}}}`))),
		Headers: map[string]string{"authorization": "Bearer ${SERVICE_TOKEN}"},
	}
	f := start(t, q, func(w http.ResponseWriter, r *http.Request) {
		var seen strings.Builder
		fmt.Fprintln(&seen, r.URL, r.Header.Get("Authorization"), r.Header.Get("Ringback-Account"), r.Header.Get("Ringback-Job-Id"), r.ContentLength > 0)
		parts := must(r.MultipartReader())
		for {
			part, err := parts.NextPart()
			if err != nil {
				break
			}
			content := must(io.ReadAll(part))
			fmt.Fprintf(&seen, "%s|%s|%s|%.5s|%d\n", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), content, len(content))
		}
		answer(200, seen.String(), "Content-Disposition", `attachment; filename="../seen.txt"`, "Ringback-Units", "7")(w, r)
	})
	id := f.submit(`{"ranges":"1-2","downloadFrom":"elsewhere"}`, `Bär "1".html`, strings.Repeat("x", 3<<20), "a.css", "first", "a.css", "again")
	job := f.finish(id, wire.JobSucceeded)
	name, got := f.output(id)
	want := "/convert?mode=fast Bearer the-token acme " + id + ` true
ranges|||1-2|3
scale|||1.50|4
files|Bär "1".html|text/html|xxxxx|3145728
files|a.css|text/css|first|5
files|a (2).css|text/css|again|5
`
	if got != want || name != "seen.txt" || job.Units == nil || *job.Units != 7 {
		t.Errorf("%s, with %v units, holds:\n%s", name, job.Units, got)
	}
}

func TestInputAloneGoesAsJSONAndJSONIsTheResult(t *testing.T) {
	f := start(t, config.Queue{}, func(w http.ResponseWriter, r *http.Request) {
		answer(200, string(must(io.ReadAll(r.Body)))+"\n", "Content-Type", r.Header.Get("Content-Type")+"; charset=utf-8")(w, r)
	})
	for input, want := range map[string]string{`{"z":1.10,"a":[]}`: `{"z":1.10,"a":[]}`, ``: `{}`} {
		job := f.finish(f.submit(input), wire.JobSucceeded)
		if string(job.Result) != want || job.OutputURL != "" {
			t.Errorf("%s gives the result %s and the output %q", input, job.Result, job.OutputURL)
		}
	}
}

func TestAnOutputWithNoNameIsNamedByItsType(t *testing.T) {
	content := strings.Repeat(rand.Text(), 100_000)
	f := start(t, config.Queue{}, answer(200, content, "Content-Type", "application/pdf"))
	id := f.finish(f.submit("", "letter.docx", "abc"), wire.JobSucceeded).ID
	name, got := f.output(id)
	if name != "letter.pdf" || got != content {
		t.Errorf("the output is %s, of %d bytes", name, len(got))
	}
}

func TestHowAnAnswerFailsTheJob(t *testing.T) {
	const hidden = "the job could not be processed"
	for name, c := range map[string]struct {
		service       http.HandlerFunc
		runs          int64
		message, logs string
	}{
		"400 in text":     {answer(400, "Bad page range.\n"), 1, "Bad page range.", "400"},
		"422 in JSON":     {answer(422, `{"detail":"Too dark."}`, "Content-Type", "application/json"), 1, "Too dark.", "422"},
		"a set message":   {answer(415, "no"), 1, "Send a PDF.", "415"},
		"401":             {answer(401, "the-secret is wrong"), 1, hidden, "[redacted] is wrong"},
		"429":             {answer(429, "busy"), 3, hidden, "busy"},
		"500":             {answer(500, "/srv/app.py"), 3, hidden, "/srv/app.py"},
		"a redirect":      {answer(307, "", "Location", "/convert"), 1, hidden, "no redirect"},
		"a crash":         {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 3, hidden, "did not answer"},
		"half an answer":  {answer(200, "half", "Content-Length", "8"), 3, hidden, "not taken whole"},
		"a large output":  {answer(200, strings.Repeat("x", 5<<20)), 1, "--max-file-size", ""},
		"a broken result": {answer(200, "{", "Content-Type", "application/json"), 1, "not valid JSON", ""},
		"broken units":    {answer(200, "", "Ringback-Units", "1.5"), 1, "whole number", "1.5"},
	} {
		t.Run(name, func(t *testing.T) {
			var runs atomic.Int64
			q := config.Queue{Errors: map[int]string{415: "Send a PDF."}, Headers: map[string]string{"Authorization": "Bearer the-secret"}}
			f := start(t, q, func(w http.ResponseWriter, r *http.Request) {
				runs.Add(1)
				c.service(w, r)
			})
			job := f.finish(f.submit("", "a.txt", "abc"), wire.JobFailed)
			if runs.Load() != c.runs || !strings.Contains(job.Error.Message, c.message) || !strings.Contains(job.Logs, c.logs) {
				t.Errorf("%d runs, error %+v, logs %q", runs.Load(), job.Error, job.Logs)
			}
		})
	}
}

func TestRetryAfterDelaysTheNextRun(t *testing.T) {
	f := start(t, config.Queue{}, answer(503, "", "Retry-After", "600"))
	id := f.submit("")
	var job wire.Job
	servertest.Eventually(t, "the job to wait for its second run", func() bool {
		job = must(f.Job(f.ctx, id))
		return job.WaitingFor == wire.WaitRetry
	})
	wait := job.RunAt.Sub(job.CreatedAt.Time)
	if wait < 10*time.Minute || wait > 11*time.Minute {
		t.Errorf("it waits for %v", wait)
	}
}

func TestAServiceThatIsStartingOrRestartingCostsNoRun(t *testing.T) {
	// It closes each connection at once, as Docker's port does until the container listens.
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	address := port.Addr().String()
	probed := make(chan struct{})
	go func() {
		defer close(probed)
		for range 3 {
			_ = must(port.Accept()).Close()
		}
	}()
	f := start(t, config.Queue{URL: "http://" + address, Runs: 1}, nil)
	id := f.submit("")
	<-probed
	serve := func(l net.Listener) *httptest.Server {
		service := &httptest.Server{Listener: l, Config: &http.Server{Handler: answer(200, "done")}}
		service.Start()
		t.Cleanup(service.Close)
		return service
	}
	service := serve(port)
	f.finish(id, wire.JobSucceeded)

	service.Close()
	id = f.submit("")
	servertest.Eventually(t, "the job to be handed back", func() bool {
		job := must(f.Job(f.ctx, id))
		return job.Status == wire.JobQueued && job.Iteration > 0
	})
	serve(must(net.Listen("tcp", address)))
	f.finish(id, wire.JobSucceeded)
}

func TestACancelOrTheTimeLimitEndsTheRequest(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"cancel": time.Hour, "time limit": 300 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			began, ended := make(chan struct{}), make(chan struct{})
			f := start(t, config.Queue{Timeout: timeout}, func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				close(began)
				<-r.Context().Done()
				close(ended)
			})
			id := f.submit("", "a.txt", "abc")
			<-began
			want := wire.CodeTimeout
			if name == "cancel" {
				want = wire.CodeCanceled
				must(f.CancelJob(f.ctx, id))
			}
			job := must(f.Await(f.ctx, id))
			if job.Error == nil || job.Error.Code != want {
				t.Errorf("the job is %s with %+v", job.Status, job.Error)
			}
			select {
			case <-ended:
			case <-f.ctx.Done():
				t.Error("the request is still open")
			}
		})
	}
}

func TestAMissingVariableStopsTheStart(t *testing.T) {
	q := config.Queue{URL: "http://127.0.0.1:1", Headers: map[string]string{"Api-Key": "${RINGBACK_TEST_UNSET}"}}
	_, err := httpworker.New(q, "", slog.Default())
	if err == nil || !strings.Contains(err.Error(), "Api-Key needs the variable ${RINGBACK_TEST_UNSET}") {
		t.Errorf("got %v", err)
	}
}

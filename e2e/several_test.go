//go:build unix

package e2e

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// awaitSeveral waits for a worker's claim to tell the server that the queue default takes several files.
func (s *server) awaitSeveral() {
	s.t.Helper()
	servertest.Eventually(s.t, "the queue to take several files", func() bool {
		return must(s.admin.Queue(deadline(s.t), "default"))(s.t).MaxFiles > 1
	})
}

func TestSeveralFilesInAndAThousandOut(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		schema := writeFile(t, "schema.json", `{"properties":{"prefix":{"type":"string","default":"line-"}}}`)
		script := `cd "$0"; prefix=$1; shift; cat "$@" | split -l 1 -d -a 3 - "$prefix"`
		s := serve([]string{"--schema", schema}, []string{"--", "sh", "-c", script, "{outputs}", "{input.prefix}", "{inputs}"})
		s.awaitSeveral()
		large := strings.Repeat("x", 2<<20) + "\n"
		job := must(s.submitTo("", "", named("b.txt", large), named("a.txt", strings.Repeat("y\n", 999))))(t)
		job = s.finish(job, wire.JobSucceeded)
		want(t, "outputs", len(job.Outputs), 1000)
		want(t, "the first is the large one", s.outputAt(job, 0) == large, true)
		want(t, "the last", job.Outputs[999].Name+" "+s.outputAt(job, 999), "line-999 y\n")

		download := must(s.admin.Output(deadline(t), job.ID))(t)
		defer download.Close()
		zipped := string(must(io.ReadAll(download))(t))
		want(t, "zipped files", len(must(zip.NewReader(strings.NewReader(zipped), int64(len(zipped))))(t).File), 1000)
	})
}

func TestAnOptionThatWouldBeAFlagIsRefused(t *testing.T) {
	t.Parallel()
	schema := writeFile(t, "schema.json", `{"properties":{"text":{"type":"string"}}}`)
	_, err := serve(t, "--schema", schema, "--", "echo", "{input.text}").submitTo("", `{"text":"-n"}`, named("a", "a"))
	wantRefusal(t, err, "input.text")

	// The server does not know a remote worker's command, so there the job fails.
	s := serve(t, "--schema", schema)
	s.work("--", "echo", "{input.text}")
	job := s.finish(s.submit(wire.NewJob{Input: []byte(`{"text":"-n"}`)}, "a"), wire.JobFailed)
	wantAll(t, job.Error.Message, `input.text: cannot begin with "-"`)
}

func TestAnUndeclaredOptionStopsTheStart(t *testing.T) {
	t.Parallel()
	schema := writeFile(t, "schema.json", `{"properties":{"text":{"type":"string"}}}`)
	s := serve(t, "--schema", schema)
	for words, p := range map[string]*process{
		"queue default: command: {input.txet} is not declared": start(t, "serve", "--listen", "127.0.0.1:0", "--schema", schema, "--", "echo", "{input.txet}"),
		"{input.txet} is not declared":                         s.work("--", "echo", "{input.txet}"),
		"queue other: command: {input.text} needs a schema":    s.work("--queue", "other", "--", "echo", "{input.text}"),
	} {
		want(t, "stopped", p.wait() != 0, true)
		wantAll(t, p.text(), words)
	}
}

func TestAServiceAsTheWorker(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.FormValue("dpi"), " ", r.Header.Get("Api-Key"))
			for _, file := range r.MultipartForm.File["document"] {
				fmt.Fprint(w, " ", file.Filename, " ", file.Size)
			}
		}))
		t.Cleanup(service.Close)
		s := serve(nil, []string{"--service-url", service.URL, "--file-field", "document", "--service-header", "Api-Key: a, b"})
		s.awaitSeveral()
		job := must(s.submitTo("", `{"dpi":72}`, named("b.txt", strings.Repeat("x", 3<<20)), named("a.txt", "abc")))(t)
		s.wantOutput(s.finish(job, wire.JobSucceeded), "72 a, b b.txt 3145728 a.txt 3")
	})
}

func TestAGoWorkerWithSeveralFiles(t *testing.T) {
	t.Parallel()
	s := serve(t, "--job-backoff", "1h")
	shout := func(ctx context.Context, task *client.Task) (wire.Success, error) {
		if task.Job.Iteration == 1 {
			return wire.Success{}, &client.Failure{Retry: true, RetryAfter: new(0.01)}
		}
		var outputs []client.Output
		for i, file := range task.Files() {
			var text []byte
			err := task.ReadInputAt(ctx, i, func(r io.Reader) (err error) {
				text, err = io.ReadAll(r)
				return err
			})
			if err != nil {
				return wire.Success{}, err
			}
			outputs = append(outputs, client.Output{Name: file.Name, Content: strings.NewReader(strings.ToUpper(string(text)))})
		}
		return wire.Success{}, task.PutOutputs(ctx, outputs...)
	}
	ctx, stop := context.WithCancel(deadline(t))
	stopped := make(chan error, 1)
	go func() { stopped <- client.Worker{Queue: s.admin, Handler: shout, SeveralFiles: true}.Run(ctx) }()
	s.awaitSeveral()

	pipe := client.File{Name: "a.txt", Content: io.MultiReader(strings.NewReader("def"))}
	fields := wire.NewJob{Account: account, Metadata: []byte(`{"order":1.0}`), Priority: -3}
	job := s.finish(must(s.admin.SubmitFiles(ctx, fields, []client.File{named("b.txt", "abc"), pipe}))(t), wire.JobSucceeded)
	wantOutputNames(t, job, "b.txt", "a.txt")
	want(t, "fields", fmt.Sprint(string(job.Metadata), job.Priority), `{"order":1.0}-3`)
	again := s.finish(must(s.admin.Rerun(ctx, job.ID))(t), wire.JobSucceeded)
	want(t, "the rerun's outputs", s.outputAt(again, 0)+s.outputAt(again, 1), "ABCDEF")

	later := s.submit(wire.NewJob{RunAt: wire.At(time.Now().Add(time.Hour))}, "abc")
	want(t, "waiting for", later.WaitingFor, wire.WaitRunAt)
	want(t, "would cancel", must(s.admin.CancelJobs(ctx, wire.BulkCancel{Account: account, DryRun: true}))(t), wire.Canceled{Count: 1, DryRun: true})
	want(t, "canceled", must(s.admin.CancelJobs(ctx, wire.BulkCancel{Account: account}))(t).Count, 1)
	s.finish(later, wire.JobCanceled)
	stop()
	want(t, "the worker's stop", <-stopped, nil)
}

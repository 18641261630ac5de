package cli

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func withMerge(s *servertest.Server) {
	s.Config.Queues = map[string]config.Queue{config.DefaultQueue: {}, "merge": {Command: []string{"cat", "{inputs}"}, MinFiles: 2}}
}

// giveTwoOutputs has the default queue's next job succeed with 1.txt and 2.txt, which begin with its file's name.
func giveTwoOutputs(s *servertest.Server) wire.Job {
	job, lease := s.Claim()
	lease.Upload("PUT /v1/lease/outputs", servertest.File("file", "1.txt", job.FileName+"1"), servertest.File("file", "2.txt", job.FileName+"2")).Want(204)
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	return job
}

func wantEntries(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if err != nil || !slices.Equal(names, want) {
		t.Errorf("%s has %q (%v), want %q", folder, names, err, want)
	}
}

func TestSubmitSendsFilesURLsOrAJobsOutputsAsOneJob(t *testing.T) {
	t.Parallel()
	s, _, customer := startServer(t, withMerge)
	merge := func(args ...string) string {
		return customer.ok(append([]string{"submit", "--queue", "merge", "-o", "-"}, args...)...)
	}
	a := save(t, "a.txt", "A")
	b := save(t, "b.txt", "B")
	customer.stdin = "in"
	wantMatch(t, merge("--one-job", b, "-", a), "^BinA$")

	origin := servertest.NewReceiver(t)
	origin.Answer(func(w http.ResponseWriter, r servertest.Webhook) { fmt.Fprint(w, r.Path) })
	wantMatch(t, merge("--one-job", origin.URL+"/y", origin.URL+"/x"), "^/y/x$")

	customer.ok("submit", a)
	wantMatch(t, merge("--from-job", giveTwoOutputs(s).ID), "^a.txt1a.txt2$")

	once := []string{"submit", "--queue", "merge", "--idempotency-key", "k", "--one-job", a, b}
	wantMatch(t, customer.ok(once...), "^"+strings.Fields(customer.ok(once...))[0]+" .*a.txt and 1 more\n$")

	customer.refused("send them together with --one-job", "submit", "--queue", "merge", a, b)
	customer.refused("max_files", "submit", "--one-job", a, b)
	customer.refused("files or URLs", "submit", "--one-job", a, origin.URL)
	customer.refused("only one of the files", "submit", "--one-job", "-", "-")
	customer.refused("not both", "submit", a, "--from-job", "x")
	customer.refused("--from-job: no job", "submit", "--from-job", "x")
}

func TestSubmitPassesPriorityTimeAndMetadataAndSaysWhatAJobWaitsFor(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t, servertest.FakeClock)
	file := save(t, "a.txt", "a")
	submit := customer.start("submit", file, "--priority=-5", "--run-at", "2027-04-01", "--metadata", `{"order":17}`)
	submit.await("a.txt: waiting until 2027-04-01T00:00:00Z\n")
	job := customer.Job(strings.Fields(submit.stdout.String())[0])
	if job.Priority != -5 || string(job.Metadata) != `{"order":17}` {
		t.Errorf("the job is %+v", job)
	}
	customer.refused("--priority: ", "submit", file, "--priority", "1001")
	customer.refused("--metadata: must be a JSON object", "submit", file, "--metadata", "[]")

	first := customer.start("submit", file, "--wait")
	first.await("queued, 1 of 2, waiting for its queue to get a worker")
	_, lease := s.Claim()
	operator.ok("accounts", "set", "acme", "--max-running", "1")
	customer.start("submit", file).await(`waiting for another of the account's jobs to end`)
	lease.Do("POST /v1/lease/fail", `{"retry":true,"retry_after":60}`).Want(200)
	first.await("queued, waiting to be tried again at 2027-03-10T12:01:00Z")
}

func TestSeveralOutputsAreSavedAsFilesOrAsTheZip(t *testing.T) {
	t.Parallel()
	s, _, customer := startServer(t)
	folder := filepath.Join(t.TempDir(), "pages")
	submit := customer.start("submit", save(t, "a", "in"), "-o", folder)
	id := giveTwoOutputs(s).ID
	submit.await("succeeded .* -> .*pages.\n")
	customer.ok("jobs", "output", id, "-o", folder)
	customer.ok("jobs", "wait", id, "-o", folder, "--zip")
	wantEntries(t, folder, "1-2.txt", "1.txt", "2-2.txt", "2.txt", "a.zip")
	wantFile(t, filepath.Join(folder, "2.txt"), "a2")

	zipped := customer.ok("jobs", "output", id)
	archive, err := zip.NewReader(strings.NewReader(zipped), int64(len(zipped)))
	if err != nil || len(archive.File) != 2 {
		t.Errorf("standard output is no zip of two files: %v", err)
	}
	named := filepath.Join(t.TempDir(), "all.zip")
	customer.ok("jobs", "output", id, "-o", named)
	wantFile(t, named, zipped)

	taken := save(t, "out.txt", "old")
	customer.refused("need a folder or --zip", "jobs", "output", id, "-o", taken)
	wantFile(t, taken, "old")
	customer.refused("--zip: ", "submit", taken, "--zip")
}

func TestEachOfSeveralJobsGetsAFolderForItsOutputs(t *testing.T) {
	t.Parallel()
	s, _, customer := startServer(t)
	folder := t.TempDir()
	submit := customer.start("submit", save(t, "a.pdf", "1"), save(t, "a.pdf", "2"), save(t, "b.pdf", "3"), "-o", folder)
	for range 3 {
		giveTwoOutputs(s)
	}
	if submit.wait() != 0 {
		t.Errorf("exit code %d", submit.wait())
	}
	wantEntries(t, folder, "a", "a-2", "b")
	wantEntries(t, filepath.Join(folder, "a-2"), "1.txt", "2.txt")
	wantFile(t, filepath.Join(folder, "b", "1.txt"), "b.pdf1")
}

// A real server gives no such names, and breaks no download on demand.
func TestOutputsStayInTheirFolderAndNoneIsLeftHalfSaved(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/jobs/j":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"id":"j","status":"succeeded","outputs":[{"name":"../up.txt"},{"name":".."},{"name":"broken.txt"}]}`)
		case "/v1/jobs/j/outputs/2":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		default:
			fmt.Fprint(w, "whole")
		}
	}))
	defer server.Close()
	parent := t.TempDir()
	customer := user{Caller: servertest.NewCaller(t, server.URL, "key"), t: t}
	customer.refused("2 of 3 outputs were saved", "jobs", "output", "j", "-o", filepath.Join(parent, "out"))
	wantEntries(t, parent, "out")
	wantEntries(t, filepath.Join(parent, "out"), "output-1", "up.txt")
}

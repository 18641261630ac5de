package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func withCat(s *servertest.Server) {
	s.Config.Queues = map[string]config.Queue{config.DefaultQueue: {Command: []string{"cat"}}}
}

func TestSubmitShowsPositionAndProgressAsLines(t *testing.T) {
	t.Parallel()
	s, _, customer := startServer(t)
	customer.Submit(`{}`)
	output := save(t, "out.txt", "old")
	submit := customer.start("submit", save(t, "a.pdf", "in"), "--wait", "--output", output, "--input", "@"+save(t, "input.json", "\ufeff{\"n\":1.0}\r\n"))
	submit.await(`a.pdf: queued, 2 of 2`)
	s.Work("ahead", "")
	job, lease := s.Claim()
	lease.Do("POST /v1/lease/progress", `{"stage":"ocr","percent":40}`).Want(200)
	submit.await("a.pdf: running ocr 40%\n")
	lease.Do("PUT /v1/lease/output", "new").Want(204)
	lease.Do("POST /v1/lease/succeed", "").Want(200)

	if submit.wait() != 0 || job.FileName != "a.pdf" || string(job.Input) != `{"n":1.0}` || strings.Contains(submit.stderr.String(), "\r") {
		t.Errorf("exit code %d for %+v", submit.wait(), job)
	}
	wantMatch(t, submit.stdout.String(), "^"+job.ID+"  succeeded  .*out.txt\n$")
	wantFile(t, output, "new")
}

func TestWaitOutlastsARestartAndNamesTheJobWhenInterrupted(t *testing.T) {
	t.Parallel()
	s, _, customer := startServer(t)
	submit := customer.start("submit", "--input", "{}", "--wait")
	submit.await("queued")
	submit.interrupt()
	if submit.wait() != 1 {
		t.Errorf("exit code %d", submit.wait())
	}
	wait := customer.start("jobs", "wait", strings.Fields(submit.stdout.String())[0])
	wait.await("queued")
	s.Config.Listen = strings.TrimPrefix(s.URL(), "http://")
	s.Stop()
	wait.await("the server is away")
	s.Resume()
	s.Work("out", "")
	if wait.await("succeeded"); wait.wait() != 0 {
		t.Errorf("exit code %d", wait.wait())
	}
}

func TestSubmitExitsWithTheReasonOfAJobThatDidNotSucceed(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t)
	output := save(t, "out.txt", "old")
	submit := customer.start("submit", "--input", "{}", "-o", output)
	_, lease := s.Claim()
	lease.Do("POST /v1/lease/fail", `{"code":"damaged","message":"Torn\u009b2J."}`).Want(200)
	if submit.wait() != 1 {
		t.Errorf("exit code %d", submit.wait())
	}
	wantMatch(t, submit.stderr.String(), `ringback: .*Torn.*2J. \(damaged\)\n$`)
	wantMatch(t, submit.stderr.String(), `^[ -~\n]*$`)
	wantFile(t, output, "old")

	operator.ok("accounts", "set", "acme", "--quota", "0/total")
	customer.refused("quota_exceeded", "submit", "--input", "{}")
	operator.ok("accounts", "set", "acme", "--disabled")
	customer.refused("ask the operator", "submit", "--input", "{}")
}

func TestSubmitOfManyOverwritesNothingAndWaitsForRoom(t *testing.T) {
	t.Parallel()
	_, operator, customer := startServer(t, withCat, func(s *servertest.Server) { s.Config.Limits.MaxFileSize = 1000 })
	operator.ok("accounts", "set", "acme", "--max-unfinished", "2")
	first := save(t, "same.txt", "input")
	folder, args := filepath.Dir(first), []string{"submit", first, save(t, "large.txt", strings.Repeat("x", 2000)), save(t, "bell\a.txt", "x")}
	for range 5 {
		args = append(args, save(t, "same.txt", "input"))
	}
	submit := customer.start(append(args, "--output", folder)...)
	if submit.wait() != 1 {
		t.Errorf("exit code %d", submit.wait())
	}
	wantMatch(t, submit.stderr.String(), `(?s)large.txt: .*max-file-size.*ringback: 2 of 8 jobs did not succeed\n$`)
	wantMatch(t, submit.stderr.String(), `bell\\u0007.txt: file_name: `)
	saved, _ := os.ReadDir(folder)
	if len(saved) != 7 {
		t.Errorf("the folder has %v, want the input and 6 outputs", saved)
	}
	for _, entry := range saved {
		wantFile(t, filepath.Join(folder, entry.Name()), "input")
	}
}

func TestSubmitInAPipeAndByURL(t *testing.T) {
	t.Parallel()
	_, _, customer := startServer(t, withCat)
	customer.stdin = "\x00\x1bbinary\r\n"
	if out := customer.ok("submit", "-", "--output", "-"); out != customer.stdin {
		t.Errorf("standard output is %q", out)
	}
	origin := servertest.NewReceiver(t)
	origin.Answer(func(w http.ResponseWriter, _ servertest.Webhook) { fmt.Fprint(w, "fetched") })
	job := decode[wire.Job](t, customer.ok("submit", origin.URL+"/a.txt", "--json"))
	if out := customer.ok("jobs", "wait", job.ID, "-o", "-") + customer.ok("jobs", "output", job.ID); out != "fetchedfetched" {
		t.Errorf("standard output is %q", out)
	}
}

func TestSubmitAgainWithItsKeyAddsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	_, _, customer := startServer(t)
	a, b := save(t, "a,1.txt", "same"), save(t, "latin-\xe5.txt", "same")
	for _, files := range [][]string{{a}, {b, a}, {a, b}} {
		customer.ok(append([]string{"submit", "--idempotency-key", "batch"}, files...)...)
	}
	if jobs := decode[[]wire.Job](t, customer.ok("jobs", "list", "--json")); len(jobs) != 2 {
		t.Errorf("there are %d jobs", len(jobs))
	}
}

func TestSubmitFindsMistakesBeforeItSpendsAJob(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t)
	file := save(t, "a.txt", "a")
	customer.refused("missing.pdf: no such file", "submit", file, "missing.pdf")
	customer.refused("is a folder", "submit", t.TempDir())
	customer.refused("give a file", "submit")
	customer.refused("--input is not JSON", "submit", file, "--input", "{n:1}")
	customer.refused("there is no folder", "submit", file, "-o", filepath.Join(t.TempDir(), "no", "out"))
	customer.refused("cannot be the folder", "submit", file, file, "-o", file)
	customer.refused(`--queue: no queue "ocr"`, "submit", file, file, "--queue", "ocr")
	customer.refused(`did you mean "--output"`, "submit", file, "--outptu", "x")
	operator.refused("--account: ", "submit", file)
	user{Caller: s.As("wrong"), t: t}.refused("check --key", "submit", file, file)
	if jobs := customer.ok("jobs", "list", "--json"); jobs != "[]\n" {
		t.Errorf("there are the jobs %s", jobs)
	}
	s.Stop()
	customer.refused(`cannot reach the server at `+s.URL()+` (`, "submit", file, file)
}

func TestAnOutputsNameStaysInItsFolder(t *testing.T) {
	for name, want := range map[string]string{"a.txt": "a.txt", "../../a": "a", `..\a`: "a", "/etc/a": "a", ".bashrc": "bashrc", "..": "", "a\nb": "", "": ""} {
		if got := safeName(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

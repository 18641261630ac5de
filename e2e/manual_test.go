//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

// example returns the shell block of docs/workers.md that begins with start.
func example(t *testing.T, start string) string {
	t.Helper()
	_, rest, found := strings.Cut(string(must(os.ReadFile("../docs/workers.md"))(t)), "```sh\n"+start)
	if !found {
		t.Fatalf("docs/workers.md has no example that begins with %s", start)
	}
	block, _, _ := strings.Cut(rest, "```")
	return start + block
}

func TestManualsCurlWorker(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	need(t, "jq", "jq")
	s := serve(t)
	job := s.submit(wire.NewJob{}, "abc")
	script := exec.CommandContext(deadline(t), "sh", "-ec", example(t, "claim="))
	script.Dir = t.TempDir()
	script.Env = []string{"PATH=" + os.Getenv("PATH"), "RINGBACK_URL=" + s.admin.URL(), "RINGBACK_KEY=" + adminKey}
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.wantOutput(s.finish(job, wire.JobSucceeded), "ABC")
}

func TestManualsProgressScript(t *testing.T) {
	t.Parallel()
	need(t, "pdftotext", "poppler-utils")
	s := serve(t, "--", "sh", writeFile(t, "extract.sh", example(t, "#!/bin/sh")), "{input}", "{output}.txt", "{result}")
	job := s.finish(s.submit(wire.NewJob{}, pdf("Ring me back")), wire.JobSucceeded)
	if job.Iteration != 2 || !strings.HasSuffix(string(job.Result), "3}") {
		t.Errorf("iteration %d, result %s", job.Iteration, job.Result)
	}
}

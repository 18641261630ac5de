//go:build unix

package e2e

import (
	"runtime"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// eitherWorker runs a test with the command inside the server, and under ringback work.
func eitherWorker(t *testing.T, test func(t *testing.T, serve func(settings, command []string) *server)) {
	t.Parallel()
	t.Run("in the server", func(t *testing.T) {
		t.Parallel()
		test(t, func(settings, command []string) *server { return serve(t, append(settings, command...)...) })
	})
	t.Run("remote", func(t *testing.T) {
		t.Parallel()
		test(t, func(settings, command []string) *server {
			s := serve(t, settings...)
			s.work(command...)
			return s
		})
	})
}

func sh(script string) []string { return []string{"--", "sh", "-c", script} }

func TestProgressResultAndOutput(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve(nil, sh(`set -e
			ringback progress --stage reading --percent 0
			ringback progress --new-iteration --stage writing --percent 62.5
			cp "$RINGBACK_JOB_INPUT" {result}
			echo 7 > {units}
			tr a-z A-Z < {input} > {output}.csv`))
		const input = `{"z":9007199254740993,"a":1.10,"s":"a&b<é"}`
		content := strings.Repeat("abc\n", 1<<20)
		job := s.submit(wire.NewJob{Input: []byte(input)}, content)

		second := s.wantWebhooks("job.queued", "job.running", "job.running")
		if j := second.Data; j.Iteration != 2 || j.Stage != "writing" || j.Percent == nil || *j.Percent != 62.5 {
			t.Errorf("the second iteration's webhook is %s", second.body)
		}
		if result := s.wantWebhooks("job.succeeded").Data.Result; string(result) != input {
			t.Errorf("result %s, want %s", result, input)
		}
		s.wantOutput(job, strings.ToUpper(content))
		file := must(s.admin.Output(deadline(t), job.ID))(t)
		defer file.Close()
		if file.Name != "in.csv" || !strings.HasPrefix(file.ContentType, "text/csv") {
			t.Errorf("the download is %q of type %q", file.Name, file.ContentType)
		}
		if usage := must(client.Collect(s.admin.Usage(deadline(t), wire.UsageFilter{})))(t); len(usage) != 1 || usage[0].Units != 7 {
			t.Errorf("usage %+v, want 7 units", usage)
		}
	})
}

func TestCancelEndsTheCommand(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		g := newGate(t)
		// No renewal comes in time to tell the worker.
		s := serve([]string{"--lease", "1h"}, append([]string{"--workers", "1"}, g.command("cat")...))
		job := s.submit(wire.NewJob{}, "abc")
		gone := g.reached()
		must(s.admin.CancelJob(deadline(t), job.ID))(t)
		gone()
		s.wantWebhooks("job.queued", "job.running", "job.canceled")
		g.open()
		s.finish(s.submit(wire.NewJob{}, "the slot is free"), wire.JobSucceeded)
	})
}

func TestTimeoutEndsTheCommand(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		g := newGate(t)
		s := serve([]string{"--job-timeout", "1s"}, append([]string{"--workers", "1"}, g.command("cat")...))
		job := s.submit(wire.NewJob{}, "abc")
		g.reached()()
		if job = s.finish(job, wire.JobFailed); job.Error.Code != wire.CodeTimeout {
			t.Errorf("error %+v", job.Error)
		}
		g.open()
		s.finish(s.submit(wire.NewJob{}, "the slot is free"), wire.JobSucceeded)
	})
}

func TestTimedOutJobKeepsItsLogs(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve([]string{"--job-timeout", "1s"}, sh("echo stuck on page 3 >&2; sleep 60 & wait"))
		if job := s.finish(s.submit(wire.NewJob{}, "abc"), wire.JobFailed); !strings.Contains(job.Logs, "stuck on page 3") {
			t.Errorf("logs %q", job.Logs)
		}
	})
}

func TestExit75RunsAgainUntilNoRunIsLeft(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		marks := t.TempDir()
		s := serve([]string{"--job-runs", "2"}, []string{"--write", marks, "--", "sh", "-c", `
			if [ "$(cat)" = flaky ] && ! mkdir "$0/tried"; then exit 0; fi
			echo Busy. > {error}; exit 75`, marks})
		s.submit(wire.NewJob{}, "flaky")
		s.wantWebhooks("job.queued", "job.running", "job.running", "job.succeeded")
		s.submit(wire.NewJob{}, "hopeless")
		if failed := s.wantWebhooks("job.queued", "job.running", "job.running", "job.failed"); failed.Data.Error.Message != "Busy." {
			t.Errorf("the webhook is %s", failed.body)
		}
	})
}

func TestOutputOrResultPastTheLimitFailsTheJob(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve([]string{"--max-file-size", "1KiB", "--max-data-size", "1KiB"}, sh(`
			if [ "$(cat)" = output ]; then head -c 5000000 /dev/zero; else printf '"%02000d"' 0 > {result}; fi`))
		for _, what := range []string{"output", "result"} {
			if job := s.finish(s.submit(wire.NewJob{}, what), wire.JobFailed); !strings.Contains(job.Error.Message, "1 KiB") {
				t.Errorf("a large %s gives %+v", what, job.Error)
			}
		}
	})
}

func TestLongJobKeepsItsLease(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve([]string{"--lease", "1500ms"}, sh("sleep 3"))
		s.submit(wire.NewJob{}, "abc")
		s.wantWebhooks("job.queued", "job.running", "job.succeeded")
	})
}

func TestKilledWorkersJobRunsAgain(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t, "--lease", "1500ms")
	first := s.work(g.command("cat")...)
	job := s.submit(wire.NewJob{}, "abc")
	gone := g.reached()
	first.kill()
	if runtime.GOOS == "linux" {
		gone()
	}
	s.work("--", "cat")
	s.wantWebhooks("job.queued", "job.running", "job.running", "job.succeeded")
	s.wantOutput(job, "abc")
}

func TestCleanStopOfAWorkerCostsNoRun(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	s := serve(t, "--job-runs", "1", "--lease", "1h")
	first := s.work(g.command("cat")...)
	job := s.submit(wire.NewJob{}, "abc")
	gone := g.reached()
	first.stop()
	gone()
	s.work("--", "cat")
	s.finish(job, wire.JobSucceeded)
}

func TestCommandSeesOnlyWhatItsQueueLists(t *testing.T) {
	t.Parallel()
	s := serve(t, "RINGBACK_ENCRYPTION_KEY="+strings.Repeat("hidden", 6), "TOKEN=hidden", "MODEL=large",
		"--env", "MODEL", "--env", "LANGS=eng,deu", "--", "sh", "-c", `echo "$MODEL $LANGS $RINGBACK_JOB_ID $(env | grep -c -e hidden -e admin-key)"`)
	job := s.finish(s.submit(wire.NewJob{}, "abc"), wire.JobSucceeded)
	s.wantOutput(job, "large eng,deu "+job.ID+" 0\n")
}

func TestOneConfigFileServesServerAndWorker(t *testing.T) {
	t.Parallel()
	s := serve(t, "--config", writeFile(t, "server.toml", "\uFEFFjob_runs = 1\r\nkey = 'a worker setting'\r\n[queues.upper]\r\ncommand = ['tr', 'a-z', 'A-Z']\r\n[queues.refuse]\r\n"))
	s.work("--config", writeFile(t, "worker.toml", "job_runs = 1\n[queues.refuse]\ncommand = ['sh', '-c', 'exit 75']\nerrors = { 75 = 'Not today.' }\n"))
	s.wantOutput(s.finish(s.submit(wire.NewJob{Queue: "upper"}, "abc"), wire.JobSucceeded), "ABC")
	if job := s.finish(s.submit(wire.NewJob{Queue: "refuse"}, "abc"), wire.JobFailed); job.Error.Message != "Not today." || job.Iteration != 1 {
		t.Errorf("error %+v after %d runs", job.Error, job.Iteration)
	}
}

func TestMistakesGetOneLineAndAnExitCode(t *testing.T) {
	t.Parallel()
	s := serve(t)
	url := s.admin.URL()
	customer := must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key
	check := func(want string, args ...string) {
		t.Helper()
		p := start(t, args...)
		if code := p.wait(); code < 1 || strings.Count(p.text(), "\n") != 1 || !strings.Contains(p.text(), want) {
			t.Errorf("%q: exit code %d and %q, want one line with %q", args, code, p.text(), want)
		}
	}
	check("check --key", "work", "--url", url, "--key", "wrong", "--", "cat")
	check("check --key", "work", "--url", url, "--key", customer, "--", "cat")
	check("check --url", "work", "--url", url+"/v1", "--key", adminKey, "--", "cat")
	check("lease", "progress", "--url", url, "--lease", "wrong")
	check("--listen", "serve", "--listen", strings.TrimPrefix(url, "http://"))
	check("--data", "serve", "--listen", "127.0.0.1:0", "--data", s.dir+"/ringback-data")
	s.stop()
	check("cannot reach the server at "+url, "work", "--url", url, "--key", adminKey, "--", "cat")
}

//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// installWheel builds the library's wheel, and installs it in a virtual environment outside the checkout.
var installWheel = sync.OnceValues(func() (python string, err error) {
	dir := filepath.Join(filepath.Dir(binary), "python")
	out, err := exec.Command("bash", "-ec", `
		../scripts/python -m pip wheel -q --no-index --no-deps --no-build-isolation --wheel-dir "$0/dist" ../sdk/python
		../scripts/python -m venv --system-site-packages --without-pip "$0"
		"$0/bin/python" -m pip install -q --no-index --find-links "$0/dist" 'ringback[ed25519]'
		test -e "$0"/lib/*/site-packages/ringback/py.typed`, dir).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("installing the wheel: %w\n%s", err, out)
	}
	return filepath.Join(dir, "bin", "python"), nil
})

// python returns an interpreter that has the library.
func python(t *testing.T) string {
	t.Helper()
	_, err := os.Stat(filepath.Join(must(os.UserCacheDir())(t), "ringback", "python"))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("the library's Python is missing; scripts/python installs it")
	}
	// Looking at the sources has go test run again when they change.
	for _, path := range must(filepath.Glob("../sdk/python/src/ringback/*"))(t) {
		must(os.Stat(path))(t)
	}
	return must(installWheel())(t)
}

// runPython runs a script in dir as the account, against the server at base, and returns what it prints.
func (s *server) runPython(dir, base, script string, env ...string) string {
	s.t.Helper()
	interpreter := python(s.t)
	key := must(s.admin.CreateKey(deadline(s.t), wire.NewKey{Account: account}))(s.t).Key
	put(s.t, dir, "script.py", script)
	return shell(s.t, dir, `"$PYTHON" script.py`, append(env, "PYTHON="+interpreter, "RINGBACK_URL="+base, "RINGBACK_KEY="+key)...)
}

// pythonWorker starts one of the checkout's scripts with a worker's key.
func (s *server) pythonWorker(script string, env ...string) *process {
	s.t.Helper()
	interpreter := python(s.t)
	key := must(s.admin.CreateKey(deadline(s.t), wire.NewKey{Role: wire.RoleWorker}))(s.t).Key
	args := append([]string{"RINGBACK_URL=" + s.admin.URL(), "RINGBACK_KEY=" + key}, env...)
	return startProgram(s.t, s.t.TempDir(), interpreter, append(args, inCheckout(s.t, script))...)
}

func servePythonQueues(t *testing.T) *server {
	t.Helper()
	return serve(t, "--config", writeFile(t, "ringback.toml", `
		[queues.merge]
		command = ["cat", "{inputs}"]
		[queues.split]
		command = ["split", "-l", "1", "{input}", "{outputs}/"]
		[queues.broken]
		command = ["false"]
		[queues.idle]
		[queues.listed]`))
}

// proxyTo gives each request to handle, which gets the real server's answer by calling forward.
func proxyTo(t *testing.T, s *server, handle func(w http.ResponseWriter, r *http.Request, forward http.Handler)) string {
	t.Helper()
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(s.admin.URL()))(t))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, forward) }))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestPythonTypesAreThoseOfTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	python(t)
	inCheckout(t, "sdk/python/scripts/generate_types.py")
	dir := t.TempDir()
	shell(t, dir, `"$UPDATE" "$BINARY" "$PWD/types.py"`, "UPDATE="+inCheckout(t, "sdk/python/scripts/update-types"), "BINARY="+binary)
	if read(t, dir, "types.py") != read(t, "../sdk/python/src/ringback/types.py") {
		t.Error("sdk/python/src/ringback/types.py is stale; run sdk/python/scripts/update-types")
	}
}

func TestPythonCustomer(t *testing.T) {
	t.Parallel()
	s := servePythonQueues(t)
	s.runPython(t.TempDir(), s.admin.URL(), read(t, "testdata/python/customer.py"), "ADMIN_KEY="+adminKey, "HOOK="+s.callback)
}

func TestPythonManualsFirstExample(t *testing.T) {
	t.Parallel()
	s := servePythonQueues(t)
	dir := t.TempDir()
	put(t, dir, "a.pdf", "first ")
	put(t, dir, "b.pdf", "second")
	script := codeBlocks(read(t, "../docs/python.md"), "python")[0]
	s.runPython(dir, "", strings.Replace(script, "https://api.example.com", s.admin.URL(), 1))
	if got := read(t, dir, "output.pdf"); got != "first second" {
		t.Errorf("output.pdf has %q", got)
	}
}

func TestPythonSurvivesALostAnswerWithOneJob(t *testing.T) {
	t.Parallel()
	s := servePythonQueues(t)
	var submits, waits atomic.Int32
	var refusedAt atomic.Pointer[time.Time]
	proxy := proxyTo(t, s, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method != http.MethodPost {
			if waits.Add(1) == 1 {
				panic(http.ErrAbortHandler)
			}
			forward.ServeHTTP(w, r)
			return
		}
		switch submits.Add(1) {
		case 1:
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			refusedAt.Store(new(time.Now()))
			w.Header().Set("Retry-After", "2")
			http.Error(w, "busy", http.StatusTooManyRequests)
		default:
			if pause := time.Since(*refusedAt.Load()); pause < 2*time.Second {
				t.Errorf("it came back %s after a Retry-After of 2 seconds", pause)
			}
			forward.ServeHTTP(w, r)
		}
	})
	out := s.runPython(t.TempDir(), proxy, `
import subprocess
from ringback import Ringback
ringback = Ringback()
pipe = subprocess.Popen(["echo", "read once"], stdout=subprocess.PIPE).stdout
print(ringback.download(ringback.run(pipe, queue="merge")))`)
	wantAll(t, out, `b'read once\n'`)
	jobs := must(client.Collect(s.admin.Jobs(deadline(t), wire.JobFilter{})))(t)
	if len(jobs) != 1 || submits.Load() != 3 {
		t.Errorf("%d submits made %d jobs, want 3 and 1", submits.Load(), len(jobs))
	}
}

func TestPythonLeavesNoHalfFile(t *testing.T) {
	t.Parallel()
	s := servePythonQueues(t)
	content := strings.Repeat("0123456789", 100_000)
	job := s.finish(s.submit(wire.NewJob{Queue: "merge"}, content), wire.JobSucceeded)
	var downloads atomic.Int32
	proxy := proxyTo(t, s, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if downloads.Add(1) > 2 {
			forward.ServeHTTP(w, r)
			return
		}
		_, _ = io.WriteString(w, content[:len(content)/2])
		panic(http.ErrAbortHandler)
	})
	dir := t.TempDir()
	put(t, dir, "out/file", "earlier")
	out := s.runPython(dir, proxy, `
import os
from ringback import NetworkError, Ringback
try:
    Ringback(retries=0).save(os.environ["JOB"], "out/file")
except NetworkError:
    print(os.listdir("out"), open("out/file").read())
Ringback().save(os.environ["JOB"], "out/file")`, "JOB="+job.ID)
	wantAll(t, out, "['file'] earlier")
	if got := read(t, dir, "out/file"); got != content {
		t.Errorf("after a retry the file has %d bytes, want %d", len(got), len(content))
	}
}

func TestPythonTakesNoNameForAPath(t *testing.T) {
	t.Parallel()
	s := servePythonQueues(t)
	job := s.finish(s.submit(wire.NewJob{Queue: "split"}, "1\n2\n3\n4\n5\n"), wire.JobSucceeded)
	dir := t.TempDir()
	names := strings.NewReplacer(`"aa"`, `"../up.txt"`, `"ab"`, `"`+dir+`/UP.txt"`, `"ac"`, `".."`, `"ad"`, `"..\\.profile"`, `"ae"`, `"nul.txt"`)
	proxy := proxyTo(t, s, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, r)
		_, _ = names.WriteString(w, answer.Body.String())
	})
	out := s.runPython(dir, proxy, `
import os
from ringback import Ringback
print(*Ringback().save_all(os.environ["JOB"], "out"), sorted(os.listdir()), sep=", ")`, "JOB="+job.ID)
	wantAll(t, out, "out/up.txt, out/UP (2).txt, out/file, out/profile, out/_nul.txt, ['out', 'script.py']")
}

func TestPythonFollowsAndWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	s := serve(t)
	job := s.submit(wire.NewJob{}, "a")
	watch := func(script string) *process {
		path := writeFile(t, "watch.py", "import sys\nfrom ringback import Ringback\nringback = Ringback(retries=0)\n"+script)
		p := startProgram(t, t.TempDir(), interpreter, "RINGBACK_URL="+s.admin.URL(), "RINGBACK_KEY="+adminKey, "-u", path, job.ID)
		p.await("queued")
		return p
	}
	follower := watch("for job in ringback.follow(sys.argv[1]): print(job['status'])")
	waiter := watch("job = ringback.job(sys.argv[1])\nprint(job['status'])\nprint(ringback.wait(job)['status'])")
	s.kill()
	s.restart()
	must(s.admin.CancelJob(deadline(t), job.ID))(t)
	for _, p := range []*process{follower, waiter} {
		if p.wait() != 0 || p.text() != "queued\ncanceled\n" {
			t.Errorf("it printed %q", p.text())
		}
	}
}

const testWorker = "e2e/testdata/python/worker.py"

// order submits a job whose input tells testWorker what to do.
func (s *server) order(what string) wire.Job {
	s.t.Helper()
	return s.submit(wire.NewJob{Input: fmt.Appendf(nil, "%q", what)}, "abc")
}

// untilWaiting returns the job once testWorker has reported that it waits.
func (s *server) untilWaiting(job wire.Job) wire.Job {
	s.t.Helper()
	for job, err := range s.admin.Stream(deadline(s.t), job.ID) {
		if must(job, err)(s.t).Stage == "waiting" {
			return job
		}
	}
	s.t.Fatal("the job ended before its worker reported")
	return job
}

func TestPythonWorkerReportsEachEnding(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.pythonWorker(testWorker)
	job := s.finish(s.order("several"), wire.JobSucceeded)
	if len(job.Outputs) != 2 || job.Outputs[0].Name != "upper.txt" || job.Iteration != 2 || string(job.Result) != `{"name":"in.txt"}` {
		t.Errorf("outputs %+v, iteration %d, result %s", job.Outputs, job.Iteration, job.Result)
	}
	if job := s.finish(s.order("retry"), wire.JobSucceeded); job.Iteration != 2 {
		t.Errorf("a job that asked for another run had %d", job.Iteration)
	}
	plain := wire.JobError{Code: wire.CodeWorkerFailed, Message: "the worker could not process the job"}
	for what, want := range map[string]struct {
		error wire.JobError
		logs  string
	}{
		"refuse":   {wire.JobError{Code: "not_pdf", Message: "Send a PDF."}, "TaskError"},
		"bad code": {plain, "was refused: code"},
		"crash":    {plain, "RuntimeError: a private detail"},
		"exit":     {plain, "SystemExit"},
		"not JSON": {plain, "not JSON serializable"},
	} {
		job := s.finish(s.order(what), wire.JobFailed)
		if *job.Error != want.error || !strings.Contains(job.Logs, want.logs) {
			t.Errorf("%s: error %+v, logs %q", what, job.Error, job.Logs)
		}
	}
}

func TestPythonWorkerKeepsItsLeaseAndSeesACancel(t *testing.T) {
	t.Parallel()
	s := serve(t, "--lease", "2s", "--job-runs", "1")
	gate := newGate(t)
	worker := s.pythonWorker(testWorker, "GATE="+gate.dir+"/open")
	busy := s.untilWaiting(s.order("busy"))
	if busy.Percent == nil || *busy.Percent != 40 {
		t.Errorf("percent %v, want 40", busy.Percent)
	}
	watchful := s.untilWaiting(s.order("watchful"))
	must(s.admin.CancelJob(deadline(t), watchful.ID))(t)
	worker.await("saw the cancel of " + watchful.ID)
	s.finish(s.order("nothing"), wire.JobSucceeded)

	// With one run allowed, a lease that was not renewed would end the job during this wait.
	must(s.admin.Job(deadline(t), busy.ID, client.Wait(4*time.Second)))(t)
	gate.open()
	busy = s.finish(busy, wire.JobSucceeded)
	s.wantOutput(busy, "abc")
	if busy.Outputs[0].Name != "in.out" {
		t.Errorf("the output is called %s", busy.Outputs[0].Name)
	}
}

func TestPythonWorkerHandsJobsBackAtSIGTERM(t *testing.T) {
	t.Parallel()
	for _, what := range []string{"busy", "watchful"} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			s := serve(t, "--lease", "10m", "--job-runs", "1")
			worker := s.pythonWorker(testWorker, "GATE="+newGate(t).dir+"/open")
			job := s.untilWaiting(s.order(what))
			worker.stop()
			// A second iteration would show that the worker's idle thread had claimed the job again.
			job = must(s.admin.Job(deadline(t), job.ID))(t)
			if job.Status != wire.JobQueued || job.Iteration != 1 {
				t.Errorf("the job is %s in iteration %d, want queued in 1", job.Status, job.Iteration)
			}
			if left := must(os.ReadDir(worker.dir))(t); len(left) > 0 {
				t.Errorf("the worker left %v in its temporary folder", left)
			}
		})
	}
}

func TestPythonWorkerOutlastsAServerThatIsAway(t *testing.T) {
	t.Parallel()
	s := serve(t, "--job-runs", "1")
	gate := newGate(t)
	worker := s.pythonWorker(testWorker, "GATE="+gate.dir+"/open")
	job := s.untilWaiting(s.order("busy"))
	s.kill()
	gate.open()
	worker.await(`(?s)does not answer.*/v1/lease/`)
	s.restart()
	s.wantOutput(s.finish(job, wire.JobSucceeded), "abc")
	s.finish(s.order("nothing"), wire.JobSucceeded)
}

func TestPythonVerifiesRealWebhooksAndRefusesAlteredOnes(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	at := func(offset time.Duration) *servertest.Server {
		return servertest.Start(t, func(s *servertest.Server) { s.Clock = clockwork.NewFakeClockAt(time.Now().Add(offset)) })
	}
	now, past, future := at(0), at(-6*time.Minute), at(time.Hour)
	var trials []trial
	for _, c := range must(contract.Load(""))(t).All() {
		trials = append(trials, trialsOf(t, c, now, past, future)...)
	}
	trials = append(trials, trialsOfBinary(t)...)
	var requests []map[string]any
	for _, tr := range trials {
		requests = append(requests, map[string]any{"contract": tr.contract.Name, "secret": tr.secret, "headers": tr.header, "body": tr.body})
	}
	dir := t.TempDir()
	put(t, dir, "trials.json", string(must(json.Marshal(requests))(t)))
	verdicts := strings.Fields(shell(t, dir, `"$PYTHON" "$SCRIPT"`, "PYTHON="+interpreter, "SCRIPT="+inCheckout(t, "e2e/testdata/python/verify.py")))
	if len(verdicts) != len(trials) {
		t.Fatalf("%d verdicts on %d webhooks", len(verdicts), len(trials))
	}
	for i, tr := range trials {
		var right bool
		switch {
		case tr.genuine:
			right = bytes.Contains(tr.body, []byte(`"`+verdicts[i]+`"`))
		case tr.secret == "" || tr.secret == "whsec_":
			right = verdicts[i] == "unusable-secret"
		default:
			right = verdicts[i] == "refused"
		}
		if !right {
			t.Errorf("%s, %s: %s", tr.contract.Name, tr.what, verdicts[i])
		}
	}
}

// trialsOfBinary returns a failed job's webhooks in each built-in format, each as it came and with a changed byte.
func trialsOfBinary(t *testing.T) (trials []trial) {
	t.Helper()
	s := serve(t, "--", "false")
	counts := map[string]int{"standard": 3, "svix": 3, "accessful": 3, "accessful-2026-06-05": 2, "extract": 1}
	for _, c := range must(contract.Load(""))(t).All() {
		receiver := servertest.NewReceiver(t)
		must(s.admin.PutAccount(deadline(t), c.Name, wire.AccountChange{Contract: wire.Set(c.Name)}))(t)
		secret := must(s.admin.AccountSecret(deadline(t), c.Name))(t).Secret
		job := wire.NewJob{Account: c.Name, FileName: "a.pdf", WebhookURL: receiver.URL}
		if c.Secret == contract.SecretOfCaller {
			job.WebhookSecret = secret
		}
		must(s.admin.SubmitFile(deadline(t), job, strings.NewReader("in")))(t)
		for _, sent := range receiver.Wait(max(counts[c.Name], 1)) {
			altered := append(bytes.Clone(sent.Body), ' ')
			trials = append(trials,
				trial{c, "from the binary", secret, sent.Header, sent.Body, true},
				trial{c, "from the binary, then altered", secret, sent.Header, altered, false})
		}
	}
	return trials
}

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// serveIn starts a server in a folder that the test has prepared.
func serveIn(t *testing.T, dir string, args ...string) *server {
	t.Helper()
	s := &server{args: args, receiver: &receiver{}}
	s.launch(t, dir, "127.0.0.1:0")
	must(s.admin.PutAccount(deadline(t), account, wire.AccountChange{}))(t)
	return s
}

func (s *server) output(job wire.Job) string {
	s.t.Helper()
	file := must(s.admin.Output(deadline(s.t), s.finish(job, wire.JobSucceeded).ID))(s.t)
	defer file.Close()
	return string(must(io.ReadAll(file))(s.t))
}

// can and cannot submit scripts to a queue whose command is sh, which stands for a program that does what an upload says.
func (s *server) can(scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		s.finish(s.submit(wire.NewJob{}, script), wire.JobSucceeded)
	}
}

func (s *server) cannot(scripts ...string) {
	s.t.Helper()
	for _, script := range scripts {
		job := must(s.admin.Await(deadline(s.t), s.submit(wire.NewJob{}, script).ID))(s.t)
		if job.Status != wire.JobFailed || !strings.Contains(job.Logs, "Permission denied") {
			s.t.Errorf("%s: the job is %s, with the logs %q", script, job.Status, job.Logs)
		}
	}
}

func TestAnUploadCannotIncludeTheAdminKey(t *testing.T) {
	t.Parallel()
	need(t, "cpp", "cpp")
	dir := t.TempDir()
	put(t, dir, "greeting.h", "hello\n")
	p := startIn(t, dir, "serve", "--listen", "127.0.0.1:0", "--", "cpp", "-P", "-w", "-")
	url := p.await(anyURL)
	key := strings.TrimSpace(read(t, dir, "ringback-data/admin.key"))
	s := &server{process: p, receiver: &receiver{}, admin: must(client.New(url, key))(t)}
	defer s.admin.Close()
	must(s.admin.PutAccount(deadline(t), account, wire.AccountChange{}))(t)

	wantAll(t, s.output(s.submit(wire.NewJob{}, `#include "greeting.h"`)), "hello")
	s.cannot(`#include "ringback-data/admin.key"`)
}

func TestACommandCannotReachRingbacksFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, dir, `mkdir models .aws real backup; ln -s real linked; touch backup/ringback.db models/large script.sh nats.creds .aws/credentials .pgpass s3.ini
		printf 'data = "linked/data"\nblobs = "file://%s/store"\nnats-credentials = "nats.creds"\n' "$PWD" > ringback.toml`)
	environment := []string{"HOME=" + dir, "AWS_SHARED_CREDENTIALS_FILE=" + dir + "/s3.ini"}
	refused := []string{
		"cat real/data/ringback.db", "echo >> linked/data/ringback.db", "touch real/data/new", "cat store/installation",
		"cat ringback.toml", "cat nats.creds", "cat .aws/credentials", "cat .pgpass", "cat s3.ini", "cat backup/ringback.db",
	}
	s := serveIn(t, dir, append(environment, "--config", "ringback.toml", "--", "sh")...)
	s.can("cat script.sh models/large")
	s.cannot(refused...)
	s.stop()

	s = serveIn(t, dir, "--config", "ringback.toml")
	startIn(t, dir, append(environment, "work", "--url", s.admin.URL(), "--key", adminKey, "--config", "ringback.toml", "--", "sh")...)
	s.can("cat script.sh models/large")
	s.cannot(refused...)
}

func TestACommandCannotReadTheTLSKey(t *testing.T) {
	t.Parallel()
	need(t, "openssl", "openssl")
	dir := t.TempDir()
	shell(t, dir, `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>&1; echo 'cat cert.pem key.pem 2>&1; true' > job.sh`)
	p := startIn(t, dir, "serve", "--listen", "127.0.0.1:0", "--admin-key", adminKey, "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--", "sh")
	out := shell(t, dir, `ringback accounts set acme; ringback submit job.sh --account acme --output before
		cp key.pem renewed; mv renewed key.pem; ringback submit job.sh --account acme --output after; cat before after`,
		"RINGBACK_URL="+p.await(`https://127\.0\.0\.1:\d+`), "RINGBACK_KEY="+adminKey, "SSL_CERT_FILE="+dir+"/cert.pem")
	if strings.Count(out, "BEGIN CERTIFICATE") != 2 || strings.Count(out, "key.pem: Permission denied") != 2 {
		t.Errorf("the command printed:\n%s", out)
	}
}

func TestAWorkerBesideTheServerCannotReachItsDataOrFlags(t *testing.T) {
	t.Parallel()
	s := serveIn(t, t.TempDir())
	startIn(t, s.dir, "work", "--url", s.admin.URL(), "--key", adminKey, "--", "sh")
	server := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	s.cannot("cat ringback-data/ringback.db", "cat "+server+"/environ")
	flags := s.output(s.submit(wire.NewJob{}, "cat "+server+"/cmdline"))
	if !strings.Contains(flags, "serve") || strings.Contains(flags, adminKey) {
		t.Errorf("the server's command line reads %q", flags)
	}
}

func TestACommandCannotReachRingbacksProcess(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve(nil, []string{"--", "sh"})
		s.cannot("cat /proc/$PPID/environ", ": < /proc/$PPID/mem", ": < /proc/$PPID/fd/1", "cat /proc/$PPID/task/*/environ")
		flags := s.output(s.submit(wire.NewJob{}, "cat /proc/$PPID/cmdline"))
		if !strings.HasPrefix(flags, binary) || strings.Contains(flags, "key") {
			t.Errorf("the command line reads %q", flags)
		}
	})
}

func TestAnOutputThatIsALinkToTheDatabaseIsNotServed(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--unconfined"}} {
		s := serveIn(t, t.TempDir(), append(flags, sh(`ln $(cat) "$PWD/ringback-data/ringback.db" {output}; true`)...)...)
		for _, option := range []string{"--symbolic", "--physical"} {
			job := s.finish(s.submit(wire.NewJob{}, option), wire.JobFailed)
			wantAll(t, job.Error.Message, "wrote no output")
		}
	}
}

func TestACommandCannotReachAnotherRunsFolder(t *testing.T) {
	eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
		s := serve(nil, []string{"--workers", "2", "--", "sh", "{input}"})
		first := s.submit(wire.NewJob{}, `ringback progress --new-iteration --stage "$(basename "$(dirname "$(dirname "$0")")")/$(basename "$(dirname "$0")")"; sleep 60`)
		folder := s.wantWebhooks("job.queued", "job.running", "job.running").Data.Stage
		// The tests' TMPDIR is the working folder, which is otherwise readable.
		s.cannot("cat "+folder+"/input.txt", "touch "+folder+"/output", "rm "+folder+"/input.txt")
		must(s.admin.CancelJob(deadline(t), first.ID))(t)
	})
}

func TestAQueueOpensFurtherPathsAndTurnsTheNetworkOff(t *testing.T) {
	t.Parallel()
	model, cache := writeFile(t, "model", "weights"), t.TempDir()
	copyModel := "cp " + model + " " + cache
	const report = "ringback progress --stage online"

	usual := serve(t, "--", "sh")
	usual.can(report)
	usual.cannot("cat "+model, "touch "+cache+"/a")
	for _, flags := range [][]string{
		{"--read", model, "--write", cache, "--no-network", "--", "sh"},
		{"--config", writeFile(t, "ringback.toml", fmt.Sprintf("[queues.default]\ncommand = ['sh']\nread = [%q]\nwrite = [%q]\nnetwork = false", model, cache))},
	} {
		s := serve(t, flags...)
		s.can(copyModel, "rm "+cache+"/model")
		s.cannot("echo >> " + model)
		wantAll(t, s.finish(s.submit(wire.NewJob{}, report), wire.JobFailed).Logs, "not permitted")
	}
}

func TestWithoutLandlockCommandsRunOnlyIfToldToRunUnconfined(t *testing.T) {
	t.Parallel()
	need(t, "strace", "strace")
	// With -D the process that the test started, and will stop, is Ringback itself.
	withoutLandlock := func(args ...string) *process {
		tracer := []string{"-D", "-f", "-o", os.DevNull, "-e", "trace=landlock_create_ruleset", "-e", "inject=landlock_create_ruleset:error=ENOSYS", binary}
		return startProgram(t, t.TempDir(), "strace", append(tracer, args...)...)
	}
	s := serve(t)
	work := []string{"work", "--url", s.admin.URL(), "--key", adminKey}
	for want, p := range map[string]*process{
		"give --unconfined":            withoutLandlock("serve", "--listen", "127.0.0.1:0", "--", "cat"),
		"cannot be confined here":      withoutLandlock(append(work, "--", "cat")...),
		"cannot be turned off here":    withoutLandlock("dev", "--listen", "127.0.0.1:0", "--no-network", "--", "cat"),
		"turned off with --unconfined": start(t, append(work, "--unconfined", "--no-network", "--", "cat")...),
	} {
		if p.wait() != 1 || !strings.Contains(p.text(), want) {
			t.Errorf("%s printed %q, want %q", p.cmd, p.text(), want)
		}
	}

	withoutLandlock("serve", "--listen", "127.0.0.1:0").await(anyURL)
	withoutLandlock("dev", "--once", "--listen", "127.0.0.1:0", "--", "cat").await(`(?s)runs unconfined.*verified +job.succeeded`)
	withoutLandlock(append(work, "--unconfined", "--", "cat")...).await("runs unconfined")
	s.wantOutput(s.finish(s.submit(wire.NewJob{}, "abc"), wire.JobSucceeded), "abc")
}

func TestDevConfinesItsCommand(t *testing.T) {
	t.Parallel()
	dev := start(t, append([]string{"dev", "--once", "--listen", "127.0.0.1:0"}, sh("LC_ALL=C cat ringback-dev-*/data/ringback.db 2> {error}")...)...)
	dev.await("ringback.db: Permission denied")
}

func TestLibreOfficeConvertsTwoFilesAtOnceConfined(t *testing.T) {
	t.Parallel()
	need(t, "soffice", "libreoffice-writer-nogui")
	need(t, "pdftotext", "poppler-utils")
	dir := t.TempDir()
	s := serveIn(t, dir, "--workers", "2", "--no-network", "--", "soffice", "--headless", "--convert-to", "pdf", "--outdir", "{outputs}", "{input}")
	for range 2 {
		jobs := map[string]wire.Job{}
		for _, text := range []string{"First letter", "Second letter"} {
			jobs[text] = s.submit(wire.NewJob{}, text)
		}
		for text, job := range jobs {
			put(t, dir, "out.pdf", s.output(job))
			wantAll(t, shell(t, dir, "pdftotext out.pdf -"), text)
		}
	}
	for _, link := range must(filepath.Glob("/tmp/OSL_PIPE_*"))(t) {
		target, _ := os.Readlink(link)
		if strings.HasPrefix(target, dir) {
			t.Errorf("%s was left behind", link)
		}
	}
}

func TestOCRmyPDFWorksConfinedWithoutANetwork(t *testing.T) {
	t.Parallel()
	need(t, "ocrmypdf", "ocrmypdf")
	need(t, "pdftotext", "poppler-utils")
	s := serve(t, "--no-network", "--", "ocrmypdf", "--force-ocr", "--oversample", "100", "{input}.pdf", "{output}.pdf")
	put(t, s.dir, "out.pdf", s.output(s.submit(wire.NewJob{}, pdf("Scanned words"))))
	wantAll(t, shell(t, s.dir, "pdftotext out.pdf -"), "Scanned words")
}

func TestAPythonScriptWithAModelAndMultiprocessingWorksConfined(t *testing.T) {
	t.Parallel()
	need(t, "python3", "python3")
	dir := t.TempDir()
	cache := t.TempDir()
	put(t, dir, "model.txt", "3")
	put(t, dir, "helper.py", "def scale(n):\n    return n * int(open('model.txt').read())\n")
	put(t, dir, "main.py", `import multiprocessing, os, pathlib, sys, tempfile
from multiprocessing import shared_memory
import helper

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(2) as pool, tempfile.TemporaryFile():
        total = sum(pool.map(helper.scale, map(int, sys.stdin.read().split())))
    segment = shared_memory.SharedMemory(create=True, size=8)
    segment.close()
    segment.unlink()
    cached = pathlib.Path(os.environ["XDG_CACHE_HOME"], "weights")
    print(total, cached.exists())
    cached.touch()
`)
	s := serveIn(t, dir, "--write", cache, "--env", "XDG_CACHE_HOME="+cache, "--", "python3", "main.py")
	wantAll(t, s.output(s.submit(wire.NewJob{}, "1 2 3")), "18 False")
	wantAll(t, s.output(s.submit(wire.NewJob{}, "4")), "12 True")
}

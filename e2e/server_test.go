//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

const (
	adminKey = "an-admin-key-for-the-tests"
	account  = "acme"
	// anyURL finds the server's address in its log.
	anyURL = `http://127\.0\.0\.1:\d+`
)

// server is a ringback serve with one account, whose jobs call back to one receiver.
type server struct {
	*process
	*receiver
	admin *client.Client
	args  []string
}

func serve(t *testing.T, args ...string) *server {
	t.Helper()
	if database := throwaway.ChosenDatabase(t); database != "" {
		args = append([]string{"--database", database, "--encryption-key", strings.Repeat("e", 32), "--node-lease", "4s"}, args...)
	}
	s := &server{args: args}
	s.launch(t, t.TempDir(), "127.0.0.1:0")
	must(s.admin.PutAccount(deadline(t), account, wire.AccountChange{}))(t)
	s.receiver = receive(t, must(s.admin.AccountSecret(deadline(t), account))(t).Secret)
	return s
}

func (s *server) launch(t *testing.T, dir, listen string) {
	t.Helper()
	at := slices.IndexFunc(append(slices.Clone(s.args), ""), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "" })
	s.process = startIn(t, dir, slices.Insert(slices.Clone(s.args), at,
		"serve", "--listen", listen, "--admin-key", adminKey, "--allow-network", "127.0.0.0/8")...)
	s.admin = must(client.New(s.await(anyURL), adminKey))(t)
	t.Cleanup(s.admin.Close)
}

// restart starts a server that has ended again, on the same data and address.
func (s *server) restart() {
	s.t.Helper()
	s.launch(s.t, s.dir, strings.TrimPrefix(s.admin.URL(), "http://"))
}

// work starts a remote worker with a worker's key.
func (s *server) work(args ...string) *process {
	s.t.Helper()
	key := must(s.admin.CreateKey(deadline(s.t), wire.NewKey{Role: wire.RoleWorker}))(s.t)
	return start(s.t, append([]string{"work", "--url", s.admin.URL(), "--key", key.Key}, args...)...)
}

func (s *server) submit(j wire.NewJob, content string) wire.Job {
	s.t.Helper()
	j.Account, j.FileName, j.WebhookURL = account, "in.txt", s.callback
	return must(s.admin.SubmitFile(deadline(s.t), j, strings.NewReader(content)))(s.t)
}

// finish waits for a job to end with the given status.
func (s *server) finish(job wire.Job, want wire.JobStatus) wire.Job {
	s.t.Helper()
	job = must(s.admin.Await(deadline(s.t), job.ID))(s.t)
	if job.Status != want {
		s.t.Fatalf("the job is %s, want %s; error %+v, logs %q", job.Status, want, job.Error, job.Logs)
	}
	return job
}

func (s *server) wantOutput(job wire.Job, want string) {
	s.t.Helper()
	file := must(s.admin.Output(deadline(s.t), job.ID))(s.t)
	defer file.Close()
	if got := must(io.ReadAll(file))(s.t); string(got) != want {
		s.t.Errorf("output %.200q, want %.200q", got, want)
	}
}

// wantWebhooks takes the next webhooks, which must be of these types.
func (s *server) wantWebhooks(types ...string) (last hook) {
	s.t.Helper()
	for _, want := range types {
		select {
		case last = <-s.hooks:
			if last.Type != want {
				s.t.Fatalf("got the webhook %s, want %s of %q", last.body, want, types)
			}
		case <-deadline(s.t).Done():
			s.t.Fatalf("no %s webhook came", want)
		}
	}
	return last
}

// receiver checks webhooks with the official Standard Webhooks library.
type receiver struct {
	callback string
	hooks    chan hook
	// hang leaves requests unanswered.
	hang atomic.Bool
}

type hook struct {
	ID   string   `json:"id"`
	Type string   `json:"type"`
	Data wire.Job `json:"data"`
	body string
}

func receive(t *testing.T, secret string) *receiver {
	t.Helper()
	verifier := must(standardwebhooks.NewWebhook(secret))(t)
	r := &receiver{hooks: make(chan hook, 100)}
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // The sender was killed.
		}
		h, hang := hook{body: string(body)}, r.hang.Load()
		if err := verifier.Verify(body, req.Header); err != nil {
			t.Errorf("%s does not verify: %v", body, err)
		}
		if err := json.Unmarshal(body, &h, wire.Options); err != nil {
			t.Errorf("%s: %v", body, err)
		}
		r.hooks <- h
		if hang {
			<-req.Context().Done()
		}
	}))
	t.Cleanup(mock.Close)
	r.callback = mock.URL
	return r
}

// gate stops a job's command at a known point, with no sleeping on either side.
type gate struct {
	t   *testing.T
	dir string
}

func newGate(t *testing.T) gate {
	t.Helper()
	g := gate{t, t.TempDir()}
	if err := syscall.Mkfifo(filepath.Join(g.dir, "alive"), 0o600); err != nil {
		t.Fatal(err)
	}
	return g
}

// command runs script once the gate is open. Until then it waits in a child
// process. Its report gives the worker the instant it needs to tie the group to itself.
func (g gate) command(script string) []string {
	return []string{"--write", g.dir, "--", "sh", "-c", `cd "$0"
		if [ ! -e open ]; then
			exec 9> alive
			(until [ -e open ] || [ ! -e alive ]; do sleep 0.02; done) &
			ringback progress --stage waiting
			echo >&9
			wait
		fi
		` + script, g.dir}
}

func (g gate) open() {
	g.t.Helper()
	if err := os.WriteFile(filepath.Join(g.dir, "open"), nil, 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// reached waits for a command to stand at the gate. gone waits until all its processes have ended.
func (g gate) reached() (gone func()) {
	g.t.Helper()
	there, ended := make(chan struct{}), make(chan struct{})
	go func() {
		if alive, err := os.Open(filepath.Join(g.dir, "alive")); err == nil {
			defer alive.Close()
			_, _ = alive.Read(make([]byte, 1))
			close(there)
			_, _ = io.Copy(io.Discard, alive)
			close(ended)
		}
	}()
	wait := func(done chan struct{}, complaint string) {
		g.t.Helper()
		select {
		case <-done:
		case <-deadline(g.t).Done():
			g.t.Fatal(complaint)
		}
	}
	wait(there, "the command never started")
	return func() { wait(ended, "a process of the command is still alive") }
}

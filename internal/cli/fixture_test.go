package cli

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// user runs commands with one key.
type user struct {
	servertest.Caller
	t     *testing.T
	stdin string
}

// startServer returns the operator of a new server, and its customer acme.
func startServer(t *testing.T, options ...servertest.Option) (s *servertest.Server, operator, customer user) {
	s = servertest.Start(t, options...)
	return s, user{Caller: s.Caller, t: t}, user{Caller: s.Account("acme", `{}`), t: t}
}

// running is a command in the background.
type running struct {
	t              *testing.T
	stdout, stderr sharedText
	interrupt      func()
	// wait returns the exit code.
	wait func() int
}

func (u user) start(args ...string) *running {
	ctx, cancel := context.WithTimeout(u.t.Context(), servertest.Patience)
	r, code := &running{t: u.t, interrupt: cancel}, make(chan int, 1)
	args = append([]string{args[0], "--url", u.URL(), "--key", u.Key}, args[1:]...)
	go func() { code <- Run(ctx, args, strings.NewReader(u.stdin), &r.stdout, &r.stderr) }()
	r.wait = sync.OnceValue(func() int { return <-code })
	u.t.Cleanup(func() {
		if r.wait(); u.t.Failed() {
			u.t.Logf("%q:\n%s%s", args, r.stdout.String(), r.stderr.String())
		}
	})
	return r
}

// ok runs a command that must succeed, and returns its output.
func (u user) ok(args ...string) string {
	u.t.Helper()
	r := u.start(args...)
	if code := r.wait(); code != 0 {
		u.t.Fatalf("%q: exit code %d", args, code)
	}
	return r.stdout.String()
}

// refused wants a failure with one line that has want.
func (u user) refused(want string, args ...string) {
	u.t.Helper()
	r := u.start(args...)
	if code, said := r.wait(), r.stderr.String(); code == 0 || strings.Count(said, "\n") != 1 || !strings.Contains(said, want) {
		u.t.Errorf("%q: exit code %d and %q, want one line with %q", args, code, said, want)
	}
}

// await returns the first match of pattern in either stream, once there is one.
func (r *running) await(pattern string) (match string) {
	r.t.Helper()
	re := regexp.MustCompile(pattern)
	servertest.Eventually(r.t, pattern, func() bool {
		match = re.FindString(r.stdout.String() + r.stderr.String())
		return match != ""
	})
	return match
}

func (r *running) stop() {
	r.t.Helper()
	if r.interrupt(); r.wait() != 0 {
		r.t.Errorf("exit code %d after a signal", r.wait())
	}
}

type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v, wire.Options); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return v
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("%s does not match:\n%s", pattern, text)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.80q (%v), want %.80q", path, got, err, want)
	}
}

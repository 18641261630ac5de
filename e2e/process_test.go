//go:build unix

package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	// The tests run the binary; this import makes a change to its code void their cached result.
	_ "github.com/ringback-dev/ringback/internal/cli"
)

// patience bounds every wait, so that a failure is reported and not a hang.
const patience = 30 * time.Second

// binary is not called ringback, to show that commands find it under that name regardless.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("-short skips the end-to-end tests")
		return
	}
	dir, err := os.MkdirTemp("", "ringback-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "built")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/ringback").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building ringback: %v\n%s", err, out))
	}
	m.Run()
}

// need skips the test if a program is missing, except in CI, where a skip would go unseen.
func need(t *testing.T, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing; install %s", program, debianPackage)
	}
	t.Skipf("%s is missing; install it, on Debian with: apt-get install %s", program, debianPackage)
}

func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// process is a running ringback.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	// dir is its working folder and its TMPDIR.
	dir    string
	exited chan struct{}

	mu      sync.Mutex
	output  bytes.Buffer
	written chan struct{}
}

// start runs ringback until the test ends. Arguments of the form NAME=VALUE before the first other are its environment.
func start(t *testing.T, args ...string) *process {
	t.Helper()
	return startIn(t, t.TempDir(), args...)
}

func startIn(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	return startProgram(t, dir, binary, args...)
}

// startProgram is [startIn] for any program.
func startProgram(t *testing.T, dir, program string, args ...string) *process {
	t.Helper()
	env := []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir}
	for len(args) > 0 && strings.Contains(args[0], "=") {
		env, args = append(env, args[0]), args[1:]
	}
	p := &process{t: t, cmd: exec.Command(program, args...), dir: dir, exited: make(chan struct{}), written: make(chan struct{}, 1)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, env, p, p
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		defer time.AfterFunc(patience, func() { p.signal(syscall.SIGKILL) }).Stop()
		p.signal(syscall.SIGTERM)
		<-p.exited
		if t.Failed() {
			t.Logf("%s:\n%s", p.cmd, p.text())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case p.written <- struct{}{}:
	default:
	}
	return p.output.Write(data)
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// await returns the last group of pattern's first match in the output, once there is one.
func (p *process) await(pattern string) string {
	p.t.Helper()
	re, ctx := regexp.MustCompile(pattern), deadline(p.t)
	for ended := false; ; {
		if m := re.FindStringSubmatch(p.text()); m != nil {
			return m[len(m)-1]
		}
		if ended {
			p.t.Fatalf("the output never matched %s", pattern)
		}
		select {
		case <-p.written:
		case <-p.exited:
			ended = true
		case <-ctx.Done():
			ended = true
		}
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

// wait returns the exit code, or -1 after a fatal signal.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-deadline(p.t).Done():
		p.t.Fatalf("%s did not exit", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) kill() {
	p.t.Helper()
	p.signal(syscall.SIGKILL)
	p.wait()
}

// stop wants a clean stop.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	if code := p.wait(); code != 0 {
		p.t.Errorf("exit code %d after SIGTERM", code)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

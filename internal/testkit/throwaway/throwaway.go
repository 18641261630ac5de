// Package throwaway starts the servers that tests and the benchmark run against: PostgreSQL,
// PgBouncer and S3. Each listens on loopback, and goes with its files when the process does.
package throwaway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// missing is the error of a program that is not installed. Its text says how to get it.
type missing string

func (m missing) Error() string { return string(m) }

// must ends a test whose server did not start. Outside CI, a missing program only skips it.
func must(t testing.TB, err error) {
	t.Helper()
	if _, ok := errors.AsType[missing](err); ok && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// skipIfShort leaves a test out of the quick run, since each of these servers takes seconds to start.
func skipIfShort(t testing.TB, server string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no " + server)
	}
}

// find returns the last program that matches one of the patterns, or else the one on PATH.
func find(name, howToGet string, folders ...string) (string, error) {
	for _, folder := range folders {
		if paths, _ := filepath.Glob(filepath.Join(folder, name)); len(paths) > 0 {
			return paths[len(paths)-1], nil
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", missing(name + " is not installed; scripts/test installs it, as does: " + howToGet)
	}
	return path, nil
}

// FreePort returns a loopback port that was free a moment ago. It is below those that systems
// give to outgoing connections, one of which could otherwise take it before its server has started.
func FreePort() (port string, err error) {
	const first, count, tries = 10_000, 22_000, 100
	for range tries {
		port = strconv.Itoa(first + rand.N(count))
		var l net.Listener
		l, err = new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port)
		if err == nil {
			return port, l.Close()
		}
	}
	return "", err
}

// tether is a shell that waits for its input to end, as it does when this process dies in any way.
type tether struct {
	cmd   *exec.Cmd
	input io.Closer
}

func startTether(dir, script string, args ...string) (*tether, error) {
	cmd := exec.CommandContext(context.Background(), "sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir = dir
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &tether{cmd, input}, cmd.Start()
}

func (t *tether) end() {
	_ = t.input.Close()
	_ = t.cmd.Wait() // it reports the signal that it was asked to send
}

// folder is a server's own, which it may write without being root.
type folder struct {
	path    string
	remover *tether
}

func newFolder() (*folder, error) {
	path, err := os.MkdirTemp("", "ringback-throwaway-")
	if err == nil {
		err = os.Chmod(path, 0o777)
	}
	if err != nil {
		return nil, err
	}
	// A server that is still on its way out may write one more file.
	remover, err := startTether("", `read _; rm -rf "$1" || { sleep 2; rm -rf "$1"; }`, path)
	return &folder{path, remover}, err
}

// serve runs a program until the tether ends, and then sends it a signal. It returns once ready succeeds.
func (f *folder) serve(signal string, ready func() error, command ...string) (*tether, error) {
	t, err := startTether(f.path, `"$@" >>log 2>&1 & read _; kill -`+signal+` $!; wait`, command...)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(time.Minute)
	for time.Now().Before(deadline) {
		err = ready()
		if err == nil {
			return t, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.end()
	log, _ := os.ReadFile(filepath.Join(f.path, "log"))
	return nil, fmt.Errorf("%s did not start: %w\n%s", command[0], err, log[max(len(log)-2000, 0):])
}

// unprivileged keeps a command from running as root, which PostgreSQL and PgBouncer refuse.
func unprivileged(command ...string) []string {
	if os.Geteuid() != 0 {
		return command
	}
	return append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, command...)
}

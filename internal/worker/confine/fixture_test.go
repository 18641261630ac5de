//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put writes files, each of which holds its own name.
func put(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(filepath.Base(path)), 0o700))
	}
}

// onEachKernel runs a test under the Landlock versions of Ubuntu 22.04, Debian 12, Debian 13 and this machine.
func onEachKernel(t *testing.T, test func(t *testing.T, version abi)) {
	own, err := kernelABI()
	check(t, err)
	for _, version := range []abi{1, 2, 6, abi(len(configs))} {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) { test(t, min(version, own)) })
	}
}

func ownKernel(t *testing.T) abi {
	t.Helper()
	version, err := kernelABI()
	check(t, err)
	return version
}

// box is a sandbox under test.
type box struct {
	*Sandbox
	t *testing.T
}

func newBox(t *testing.T, version abi, p Policy) box {
	t.Helper()
	if p.Program == "" {
		p.Program = "/bin/sh"
	}
	s, err := newSandbox(p, version)
	check(t, err)
	return box{s, t}
}

// run keeps the starting thread alive for as long as cmd runs, which is the worst that the scheduler could do.
func (b box) run(cmd *exec.Cmd) (output string, err error) {
	b.t.Helper()
	folder := b.t.TempDir()
	cmd.Env = append(cmd.Environ(), "OWN="+folder)
	var out []byte
	release, startErr := b.Start(Run{Folder: folder}, func() error {
		out, err = cmd.CombinedOutput()
		return nil
	})
	check(b.t, startErr)
	release()
	return string(out), err
}

func (b box) can(scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		out, err := b.run(exec.Command("/bin/sh", "-ec", script))
		if err != nil {
			b.t.Errorf("%s: %v: %s", script, err, out)
		}
	}
}

// cannot wants each script to be refused, and not to fail for another reason.
func (b box) cannot(scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		out, err := b.run(exec.Command("/bin/sh", "-ec", "export LC_ALL=C; "+script))
		if err == nil || !refusal.MatchString(out) {
			b.t.Errorf("%s was not refused: %v: %s", script, err, out)
		}
	}
}

var refusal = regexp.MustCompile(`Permission denied|not permitted|cross-device link`)

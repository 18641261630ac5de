//go:build unix

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// buildPatience allows for a cold cache of Go packages or of npm's.
const buildPatience = 8 * time.Minute

// shell runs a bash script to its end and returns its standard output. The script finds ringback
// on its PATH, and has the test's own variables but for Ringback's, and env.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), buildPatience)
	defer cancel()
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, &complaints, time.Second
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "RINGBACK_") {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	cmd.Env = append(append(cmd.Env, pathWithRingback(t)), env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", script, err, out, &complaints)
	}
	return string(out)
}

func pathWithRingback(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink(binary, filepath.Join(bin, "ringback")); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + bin + ":" + os.Getenv("PATH")
}

// inCheckout returns the absolute path of one of the repository's files.
func inCheckout(t *testing.T, path string) string {
	t.Helper()
	path = must(filepath.Abs(filepath.Join("..", path)))(t)
	must(os.Stat(path))(t) // which also has go test run again when the file changes
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))(t)
	must(0, os.WriteFile(path, []byte(content), 0o600))(t)
}

// codeBlocks returns a Markdown text's blocks in one language.
func codeBlocks(markdown, language string) (blocks []string) {
	for _, rest := range strings.Split(markdown, "```"+language+"\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	return blocks
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%s", part, text)
		}
	}
}

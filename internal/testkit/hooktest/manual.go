package hooktest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// ShellOf returns the shell blocks of a page of the manual.
func ShellOf(t *testing.T, page string) (blocks []string) {
	t.Helper()
	source, err := os.ReadFile("../../docs/" + page)
	Equal(t, "reading "+page, err, nil)
	for _, match := range shellBlock.FindAllStringSubmatch(string(source), -1) {
		blocks = append(blocks, match[1])
	}
	Equal(t, page+" has examples", len(blocks) > 0, true)
	return blocks
}

// Bash runs blocks as one script, in which any answer but a 2xx is a failure, and returns its output.
func (f *Fixture) Bash(blocks []string, env ...string) string {
	f.T.Helper()
	for _, tool := range []string{"bash", "curl", "jq", "openssl"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "" {
			f.T.Fatal(err)
		} else if err != nil {
			f.T.Skip(err)
		}
	}
	const strict = "set -euo pipefail\ncurl() { command curl -q -S --fail-with-body \"$@\"; }\n"
	cmd := exec.CommandContext(f.T.Context(), "bash", "-c", strict+strings.Join(blocks, ""))
	cmd.Dir = f.T.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "URL=" + f.URL(), "ADMIN_KEY=" + f.Key, "KEY=" + f.Acme.Key, "HOOK=" + f.Receiver.URL}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.T.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

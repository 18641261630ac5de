//go:build unix

package worker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

// confinedOrNot runs a test with the usual confinement, and with none.
func confinedOrNot(t *testing.T, test func(t *testing.T, q *queue)) {
	for name, unconfined := range map[string]bool{"confined": false, "unconfined": true} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t, wire.Job{FileName: "a"}, "abc")
			q.confinement.Unconfined = q.confinement.Unconfined || unconfined
			test(t, q)
		})
	}
}

// secretFile holds text that would pass as an output, a result, units or a message.
func secretFile(t *testing.T, q *queue) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	err := os.WriteFile(path, []byte("4711"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	q.confinement.Secrets = []string{path}
	return path
}

func TestLinksAndPipesThatACommandLeavesAreNeverRead(t *testing.T) {
	for name, leave := range map[string]string{
		"symbolic link": `ln -s "$1" "$2"`, "hard link": `ln "$1" "$2"`, "pipe": `mkfifo "$2"`, "device": `ln -s /dev/zero "$2"`,
	} {
		for file, exit := range map[string]string{"{output}": "", "{result}": "", "{units}": "", "{error}": "; exit 1"} {
			t.Run(name+" as "+file, func(t *testing.T) {
				t.Parallel()
				confinedOrNot(t, func(t *testing.T, q *queue) {
					q.start(t, sh(leave+exit, secretFile(t, q), file))
					got := q.runOnce()
					if got.failure == nil || got.output != nil || got.failure.Retry || strings.Contains(got.failure.Message, "4711") {
						t.Errorf("success %+v, failure %+v, output %v", got.success, got.failure, got.output)
					}
				})
			})
		}
	}
}

func TestAHardLinkToTheRunsOwnFileIsAnOutput(t *testing.T) {
	confinedOrNot(t, func(t *testing.T, q *queue) {
		q.start(t, sh("ln {input} {output}"))
		got := q.runOnce()
		if got.output == nil || got.output.content != "abc" {
			t.Errorf("failure %+v, output %v", got.failure, got.output)
		}
	})
}

func TestSpoolingAndCleaningUpFollowNoLink(t *testing.T) {
	confinedOrNot(t, func(t *testing.T, q *queue) {
		secret := secretFile(t, q)
		outside := filepath.Dir(secret)
		err := os.Chmod(outside, 0o750)
		if err != nil {
			t.Fatal(err)
		}
		stop := q.start(t, sh(`set -e; cd "$(dirname {input})"; ln -s "$1" stdout
			mkdir locked; ln -s "$2" locked/link; chmod 500 locked; head -c 1000000 /dev/zero`, secret, outside))
		got := q.runOnce()
		stop()
		if got.output == nil || len(got.output.content) != 1000000 {
			t.Errorf("failed: %+v", got.failure)
		}
		content, _ := os.ReadFile(secret)
		info, err := os.Stat(outside)
		if string(content) != "4711" || err != nil || info.Mode().Perm() != 0o750 {
			t.Errorf("the secret holds %.20q, and its folder is %v, %v", content, info, err)
		}
	})
}

func TestEachRunHasItsOwnHomeAndTemporaryFolder(t *testing.T) {
	confinedOrNot(t, func(t *testing.T, q *queue) {
		stop := q.start(t, sh(`set -e; mkdir "$HOME/profile" "$TMPDIR/scratch"; echo "$HOME $TMPDIR $(mktemp)"`))
		var paths []string
		for range 2 {
			got := q.runOnce()
			if got.output == nil {
				t.Fatalf("failed: %+v", got.failure)
			}
			paths = append(paths, strings.Fields(got.output.content)...)
		}
		stop()
		for _, path := range paths {
			if exists(path) {
				t.Errorf("%s was left behind", path)
			}
		}
	})
}

func TestTheStandardStreamsCanBeOpenedByName(t *testing.T) {
	q := newQueue(t, wire.Job{FileName: "a"}, "abc")
	q.confinement.Secrets = []string{filepath.Dir(q.file)}
	q.start(t, sh("cat /dev/stdin > /dev/stdout 2> /dev/stderr"))
	got := q.runOnce()
	if got.output == nil || got.output.content != "abc" {
		t.Errorf("failure %+v, output %v", got.failure, got.output)
	}
}

func TestARunThatFillsTheDiskIsStopped(t *testing.T) {
	for name, script := range map[string]string{
		"in HOME":              `head -c 2000000 /dev/zero > "$HOME/a"`,
		"in TMPDIR and beside": `head -c 600000 /dev/zero | tee "$TMPDIR/a" > {input}-copy`,
		"with empty files":     `cd "$TMPDIR"; touch $(seq 300)`,
	} {
		t.Run(name, func(t *testing.T) {
			q := newQueue(t, wire.Job{}, "")
			q.confinement.MaxRunDisk = 1 << 20
			q.start(t, sh(script+"; sleep 600"))
			got := q.runOnce()
			if got.failure == nil || !strings.Contains(got.failure.Message, "1 MiB (--max-run-disk)") {
				t.Errorf("success %+v, failure %+v", got.success, got.failure)
			}
		})
	}
}

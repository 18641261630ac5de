package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// serveUnder starts a server by way of a command that ends by running it, and returns a caller with the admin key.
func serveUnder(t *testing.T, command []string, flags ...string) (*process, servertest.Caller) {
	t.Helper()
	all := slices.Concat(command, []string{binary, "serve", "--listen", "127.0.0.1:0", "--admin-key", adminKey, "--allow-network", "127.0.0.0/8"}, flags)
	p := startProgram(t, t.TempDir(), all[0], all[1:]...)
	return p, servertest.NewCaller(t, p.await(`listening url=(\S+)`), adminKey)
}

// systemCall is one call in a trace, with the lines on which it began and returned.
type systemCall struct {
	text         string
	began, ended int
}

// readTrace joins the calls that strace splits when another thread's come between.
func readTrace(text string) (calls []systemCall) {
	unfinished := map[string]int{}
	for n, line := range strings.Split(text, "\n") {
		thread, call, _ := strings.Cut(line, " ")
		if _, rest, resumed := strings.Cut(call, " resumed>"); resumed {
			c := &calls[unfinished[thread]]
			c.text, c.ended = strings.TrimSuffix(c.text, " <unfinished ...>")+rest, n
			continue
		}
		unfinished[thread], calls = len(calls), append(calls, systemCall{strings.TrimSpace(call), n, n})
	}
	return calls
}

// step is a call that must begin only after the step before it has returned.
type step struct{ what, pattern string }

func TestTheFileItsFolderAndTheCommitAreSyncedBeforeTheAnswer(t *testing.T) {
	need(t, "strace", "strace")
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "trace")
		p, admin := serveUnder(t, []string{"strace", "-D", "-f", "--seccomp-bpf", "-y", "-s", "65536", "-o", path, "-e", "trace=read,write,pwrite64,fsync,fdatasync"}, flags...)
		admin.Account(account, `{}`).Upload("POST /v1/jobs", servertest.File("file", "traced.pdf", servertest.Large("")+"last-bytes")).Want(202)
		p.stop()

		steps := []step{
			{"the file's last bytes", `^write\(\d+<[^>]*/files/[^>]+>, .*last-bytes`},
			{"the file's sync", `^f(data)?sync\(\d+<[^>]*/files/[^>]+>\) += 0`},
			{"its folder's sync", `^fsync\(\d+<[^>]*/files>\) += 0`},
		}
		if len(flags) == 0 {
			steps = append(steps,
				step{"the job's row in the log", `^pwrite64\(\d+<[^>]*ringback.db-wal>, .*traced.pdf`},
				step{"the log's sync", `^f(data)?sync\(\d+<[^>]*ringback.db-wal>\) += 0`})
		} else { // the sync is PostgreSQL's, which makes it before it confirms
			steps = append(steps,
				step{"the job's row on its way to PostgreSQL", `^write\(\d+<socket:.*traced.pdf`},
				step{"PostgreSQL's word of the commit", `^read\(\d+<socket:.*COMMIT`})
		}
		steps = append(steps, step{"the answer", `^write\(\d+<socket:.*HTTP/1.1 202`})

		calls, after := readTrace(string(must(os.ReadFile(path))(t))), -1
		for _, s := range steps {
			pattern := regexp.MustCompile(s.pattern)
			i := slices.IndexFunc(calls, func(c systemCall) bool { return c.began > after && pattern.MatchString(c.text) })
			if i < 0 {
				t.Fatalf("%s did not come next", s.what)
			}
			t.Logf("%s: %.130s", s.what, calls[i].text)
			after = calls[i].ended
		}
	})
}

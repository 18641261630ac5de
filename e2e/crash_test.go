//go:build unix

package e2e

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

var kills = flag.Int("kills", 4, "times that the crash run kills the server, on each database")

// onEachDatabase runs a test with the flags of serve for SQLite, which are none, and for PostgreSQL.
func onEachDatabase(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Run("sqlite", func(t *testing.T) { test(t) })
	t.Run("postgres", func(t *testing.T) {
		test(t, "--database", throwaway.Database(t), "--encryption-key", strings.Repeat("e", 32))
	})
}

func TestKillsUnderLoadLoseNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		config := writeFile(t, "ringback.toml", crashQueues)
		s := &server{args: append(flags, "--config", config, "--node-lease", "1s", "--lease", "1s", "--job-runs", "1000", "--workers", "4")}
		s.launch(t, t.TempDir(), "127.0.0.1:0")
		l := startLoad(t, []*client.Client{must(client.New(s.admin.URL(), adminKey))(t)})
		files := l.startFiles()
		for kill := 1; kill <= *kills; kill++ {
			l.awaitBusy()
			time.Sleep(rand.N(100 * time.Millisecond)) // so that the kill falls anywhere in the load's rhythm
			s.kill()
			s.restart()
			if kill%20 == 0 {
				l.awaitProgress("20 more kills", 6*patience) // a subject goes one event at a time, and catches up slowly beside the load
			}
		}
		l.stopAndCheck()
		files.checkKept()
		s.checkNothingLeft(flags)
		t.Logf("the server was killed %d times", *kills)
	})
}

// awaitBusy waits until the server has taken an event and a job, and has sent a webhook.
func (l *load) awaitBusy() {
	l.t.Helper()
	counts := func() [3]int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return [3]int{len(l.events), len(l.jobs), len(l.seen)}
	}
	before := counts()
	servertest.Eventually(l.t, "the server to be at work", func() bool {
		now := counts()
		return now[0] > before[0] && now[1] > before[1] && now[2] > before[2]
	})
}

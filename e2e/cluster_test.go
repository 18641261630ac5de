//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

const nodeLease = 2 * time.Second

func TestThreeNodesLoseNothingThroughEveryFault(t *testing.T) {
	postgres := throwaway.OwnPostgres(t)
	database, bucket := must(postgres.NewDatabase())(t), throwaway.Bucket(t)
	link := servertest.NewLink(t, database)
	launch := func(database, listen string) *process {
		return start(t, "serve", "--listen", listen, "--admin-key", adminKey, "--allow-network", "127.0.0.0/8",
			"--database", database, "--blobs", bucket, "--encryption-key", strings.Repeat("e", 32),
			"--node-lease", nodeLease.String(), "--lease", "2s", "--job-runs", "50", "--workers", "2", "--", "cat")
	}
	nodes := []*process{launch(database, "127.0.0.1:0"), launch(database, "127.0.0.1:0"), launch(link.URL, "127.0.0.1:0")}
	var clients []*client.Client
	for _, n := range nodes {
		clients = append(clients, must(client.New(n.await(`listening url=(\S+)`), adminKey))(t))
	}
	l := startLoad(t, clients)
	spread := func() {
		t.Helper()
		servertest.Eventually(t, "all three nodes to have partitions", func() bool {
			return partitions(clients[0]) > 50 && partitions(clients[1]) > 50 && partitions(clients[2]) > 50
		})
	}
	// goesOn waits for new work to be acknowledged, and then for all work so far to be finished.
	goesOn := func(after string) { t.Helper(); l.awaitProgress(after, nodeLease+15*time.Second) }
	spread()
	goesOn("the start")

	nodes[0].kill()
	goesOn("a kill")
	nodes[0] = launch(database, strings.TrimPrefix(clients[0].URL(), "http://"))
	spread()

	nodes[1].signal(syscall.SIGSTOP)
	t.Cleanup(func() { nodes[1].signal(syscall.SIGCONT) })
	goesOn("a freeze")
	nodes[1].signal(syscall.SIGCONT)
	nodes[1].await("gave this one up")
	spread()

	postgres.Crash()
	nodes[0].await("could not be renewed")
	if err := postgres.Resume(); err != nil {
		t.Fatal(err)
	}
	goesOn("PostgreSQL's crash")
	spread()

	link.Deafen()
	goesOn("a connection went silent")
	link.Cut()
	link.Mend()
	spread()
	goesOn("it was mended")

	l.stopAndCheck()
}

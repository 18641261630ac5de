package cluster_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// session is a connection of the test's own, whose locks stop a node at a chosen point.
type session struct {
	t    *testing.T
	conn *pgx.Conn
}

func connect(t *testing.T, n *node) session {
	conn, err := pgx.Connect(t.Context(), n.Config.Database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return session{t, conn}
}

func (s session) exec(statements string) {
	if _, err := s.conn.Exec(s.t.Context(), statements); err != nil {
		s.t.Error(err)
	}
}

func (s session) awaitWaiting(n int) {
	s.t.Helper()
	servertest.Eventually(s.t, "connections to wait for locks", func() bool {
		var waiting int
		err := s.conn.QueryRow(s.t.Context(), "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waiting)
		return err == nil && waiting >= n
	})
}

func TestAWriteThatLosesADeadlockIsMadeAgain(t *testing.T) {
	t.Parallel()
	n := servertest.Start(t, servertest.Postgres)
	n.Account("acme", `{}`)
	gate, rival, watcher := connect(t, n), connect(t, n), connect(t, n)
	gate.exec("BEGIN; SELECT FROM ringback.accounts FOR UPDATE")
	rival.exec("BEGIN; SET deadlock_timeout = '1min'; SELECT FROM ringback.writers FOR UPDATE")
	var both sync.WaitGroup
	defer both.Wait()
	both.Go(func() { n.Do("POST /v1/jobs", `{"account":"acme"}`).Want(http.StatusAccepted) })
	watcher.awaitWaiting(1)
	both.Go(func() { rival.exec("LOCK ringback.accounts IN SHARE MODE; COMMIT") })
	watcher.awaitWaiting(2)
	gate.exec("COMMIT")
}

func TestAReplayDoesNotUndoASuccessThatAnotherNodeIsRecording(t *testing.T) {
	t.Parallel()
	owner, r := servertest.Start(t, servertest.Postgres), servertest.NewReceiver(t)
	other := owner.Join()
	settled(t, owner, other)
	addEndpoints(owner, r, 1)
	r.Status(http.StatusInternalServerError)
	publish(owner, "", 0)
	servertest.Eventually(t, "the failure to be recorded", func() bool {
		owner, other = other, owner
		return owner.Metric(`ringback_attempts_total{status="retrying"}`) > 0
	})
	answer := make(chan struct{})
	r.Answer(func(http.ResponseWriter, servertest.Webhook) { <-answer })
	replay := "POST /v1/deliveries/" + servertest.Decode[wire.List[wire.Delivery]](owner.Do("GET /v1/deliveries", "")).Data[0].ID + "/replay"
	sent := len(r.All())
	owner.Do(replay, "").Want(http.StatusAccepted)
	r.Wait(sent + 1)

	gate, watcher := connect(t, owner), connect(t, owner)
	gate.exec("BEGIN; SELECT FROM ringback.deliveries FOR UPDATE")
	close(answer)
	watcher.awaitWaiting(1)
	var replaying sync.WaitGroup
	defer replaying.Wait()
	replaying.Go(func() {
		if d := servertest.Decode[wire.Delivery](other.Do(replay, "")); d.LastStatusCode != http.StatusOK {
			t.Errorf("the replay wrote over the success, from what it had read before: %+v", d)
		}
	})
	watcher.awaitWaiting(2)
	gate.exec("COMMIT")
}

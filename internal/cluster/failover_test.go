package cluster_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withHosts returns the first URL with the second's host after its own.
func withHosts(t *testing.T, first, second string) string {
	a, err := url.Parse(first)
	check(t, err)
	b, err := url.Parse(second)
	check(t, err)
	return strings.Replace(first, a.Host, a.Host+","+b.Host, 1)
}

func TestNodesFollowThePrimaryThroughAnOutageAndAFailover(t *testing.T) {
	t.Parallel()
	primary := throwaway.OwnPostgres(t)
	database, err := primary.NewDatabase()
	check(t, err)
	standby := primary.Standby(t, database)
	a := servertest.Start(t, quick, func(n *node) { n.Config.Database = withHosts(t, database, standby) })
	b := a.Join(func(n *node) { n.Config.Database = withHosts(t, standby, database) })
	r := servertest.NewReceiver(t)
	addEndpoints(a, r, 1)
	j := a.Upload("POST /v1/jobs?account=acme", servertest.File("file", "a", servertest.Large(""))).Want(http.StatusAccepted)

	primary.Crash()
	for away := time.Now(); time.Since(away) < 2*time.Second; time.Sleep(100 * time.Millisecond) {
		wantAway(t, a.Do("GET /readyz", ""))
		wantAway(t, b.Do("GET /v1/jobs", ""))
	}
	check(t, primary.Resume())
	awaitReady(t, a)
	awaitReady(t, b)
	acknowledged := []string{publish(a, "s", 0).ID, publish(b, "s", 1).ID}

	primary.Crash()
	wantAway(t, a.Do("GET /readyz", ""))
	check(t, throwaway.Exec(standby, "SELECT pg_promote()"))
	awaitReady(t, a)
	awaitReady(t, b)
	acknowledged = append(acknowledged, publish(b, "s", 2).ID)
	for _, id := range acknowledged {
		servertest.Eventually(t, "the event "+id, func() bool {
			for _, w := range r.All() {
				if w.Header.Get("Webhook-Id") == id {
					return true
				}
			}
			return false
		})
	}
	a.Restart() // the file store is still this database's
	claimed, lease := a.Claim()
	if input := lease.Do("GET /v1/lease/input", "").Body; !strings.Contains(string(j.Body), claimed.ID) || string(input) != servertest.Large("") {
		t.Errorf("the job %s has %d bytes of input", claimed.ID, len(input))
	}
}

// A managed service may turn its primary into a reader and leave the connections open.
func TestANodeLeavesAServerThatHasBecomeReadOnly(t *testing.T) {
	t.Parallel()
	primary := throwaway.OwnPostgres(t)
	database, err := primary.NewDatabase()
	check(t, err)
	standby := primary.Standby(t, database)
	n := servertest.Start(t, quick, func(n *node) { n.Config.Database = withHosts(t, database, standby) })
	n.Account("acme", `{}`)

	check(t, throwaway.Exec(database, "ALTER SYSTEM SET default_transaction_read_only = on"))
	check(t, throwaway.Exec(database, "SELECT pg_reload_conf()"))
	servertest.Eventually(t, "/readyz to fail", func() bool { return n.Do("GET /readyz", "").Status == http.StatusServiceUnavailable })
	check(t, throwaway.Exec(standby, "SELECT pg_promote()"))
	awaitReady(t, n)
	n.Do("GET /v1/events/"+publish(n, "s", 0).ID, "").Want(http.StatusOK)
}

func TestADatabaseThatIsNotUTF8IsRefusedByItsEncoding(t *testing.T) {
	t.Parallel()
	database := throwaway.Database(t)
	for _, encoding := range []string{"SQL_ASCII", "LATIN1"} {
		u, err := url.Parse(database)
		check(t, err)
		u.Path += strings.ToLower(encoding)
		check(t, throwaway.Exec(database, "CREATE DATABASE "+u.Path[1:]+" TEMPLATE template0 ENCODING '"+encoding+"'"))
		cfg := config.Default()
		cfg.Listen, cfg.Data, cfg.Database, cfg.EncryptionKey = "127.0.0.1:0", t.TempDir(), u.String(), strings.Repeat("e", 32)
		if _, err := runBriefly(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "its encoding is "+encoding) {
			t.Errorf("the start gave %v", err)
		}
	}
}

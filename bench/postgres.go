package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

// database is a new PostgreSQL server with its stock settings, and one database on it.
type database struct {
	*throwaway.Postgres
	url string
}

func newDatabase() *database {
	p := must(throwaway.StartPostgres())
	return &database{p, must(p.NewDatabase())}
}

func (db *database) flags() []string {
	return []string{"--database", db.url, "--encryption-key", strings.Repeat("e", 32)}
}

// effort is what a database has done so far.
type effort struct {
	cpu       time.Duration
	wal, disk float64
}

func (db *database) effort() (e effort) {
	conn := must(pgx.Connect(ctx, db.url))
	defer conn.Close(ctx)
	var pids []int
	check(conn.QueryRow(ctx, `SELECT pg_current_wal_lsn() - '0/0', pg_database_size(current_database()),
		ARRAY(SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker')`).Scan(&e.wal, &e.disk, &pids))
	for _, pid := range pids {
		e.cpu += cpuOf(pid)
	}
	return e
}

func (db *database) vacuum() time.Duration {
	conn := must(pgx.Connect(ctx, db.url))
	defer conn.Close(ctx)
	must(conn.Exec(ctx, "VACUUM (ANALYZE) ringback.events, ringback.deliveries"))
	return cpuOf(int(conn.PgConn().PID()))
}

// startNodes returns the first of some nodes on a new database, once they have shared out the partitions.
func (b *bench) startNodes(n int) *server {
	s := b.startOn(newDatabase())
	for range n - 1 {
		peer := &server{data: s.data, db: s.db}
		peer.resume()
		s.peers = append(s.peers, peer)
	}
	if n > 1 {
		time.Sleep(3 * time.Second) // three heartbeats
	}
	s.addAccounts("a", 10, b.receiver.url+"/0")
	return s
}

func (b *bench) oneNode() result {
	return b.measure(b.startNodes(1), load{name: "postgres", events: scaled(fullLoad)})
}

func (b *bench) postgres() {
	compare(b.relay, b.oneNode).row("One node on PostgreSQL, of the relay", 0.45)
	compare(b.oneNode, func() result {
		return b.measure(b.startNodes(3), load{name: "nodes", events: scaled(fullLoad)})
	}).row("Three nodes, of one", 0.8)
}

// databaseWork is for sizing a deployment.
func (b *bench) databaseWork() {
	for _, nodes := range []int{1, 3} {
		s := b.startNodes(nodes)
		events := scaled(fullLoad)
		before := s.db.effort()
		r := b.publish(s, load{events: events})
		after := s.db.effort()
		n := float64(events)
		micros := func(d time.Duration) string { return fmt.Sprintf("%.0f µs", d.Seconds()*1e6/n) }
		note(fmt.Sprint("The database's CPU per event, with nodes: ", nodes), micros(after.cpu-before.cpu), fmt.Sprintf(
			"and %s to vacuum; %.0f bytes of WAL, %.0f on disk; the nodes: %s", micros(s.db.vacuum()), (after.wal-before.wal)/n, (after.disk-before.disk)/n, r))
		s.close()
	}
}

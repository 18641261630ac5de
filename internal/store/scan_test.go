package store

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	modernc "modernc.org/sqlite"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/store/postgres"
	"github.com/ringback-dev/ringback/internal/store/sqlite"
	"github.com/ringback-dev/ringback/wire"
)

// countingPages returns a reader that adds the pages which each query touches to a count.
func countingPages(t *testing.T, s *Store, pages *int) Reader {
	if db, ok := s.db.(*postgres.DB); ok {
		return Reader{dialect: s.dialect, run: func(ctx context.Context, r driver.Request) error {
			query, args := postgres.Statement(r)
			var text []byte
			must(t, db.Readers.QueryRow(ctx, "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) "+query, args...).Scan(&text))
			var explained []struct {
				Plan struct {
					Hit  int `json:"Shared Hit Blocks"`
					Read int `json:"Shared Read Blocks"`
				}
			}
			must(t, json.Unmarshal(text, &explained))
			*pages += explained[0].Plan.Hit + explained[0].Plan.Read
			return db.Read(ctx, r)
		}}
	}
	conn, err := s.db.(*sqlite.DB).Readers.Conn(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return Reader{run: func(ctx context.Context, r driver.Request) error {
		stmt, err := conn.PrepareContext(ctx, r.Query)
		must(t, err)
		defer stmt.Close()
		takePageCount(t, conn)
		err = driver.RunPrepared(ctx, stmt, r)
		*pages += takePageCount(t, conn)
		return err
	}}
}

func takePageCount(t *testing.T, conn *sql.Conn) (pages int) {
	must(t, conn.Raw(func(driverConn any) error {
		for _, op := range []modernc.DBStatusOp{modernc.DBStatusCacheHit, modernc.DBStatusCacheMiss} {
			n, _, err := driverConn.(modernc.DBStatus).Status(op, true)
			must(t, err)
			pages += n
		}
		return nil
	}))
	return pages
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// addRounds stores jobs, events and deliveries of three kinds. Every value of a filter is
// common, but most mixes of them match nothing, which is what makes a wrong index scan.
func addRounds(t *testing.T, s *Store, rounds int) {
	kinds := []struct {
		account, name string
		lane          LaneID
		job           wire.JobStatus
		delivery      Progress
	}{
		{"a", "x", 1, wire.JobSucceeded, Progress{Status: wire.DeliveryPending}},
		{"b", "y", 2, wire.JobSucceeded, Progress{Status: wire.DeliverySucceeded, Due: Ended}},
		{"b", "x", 3, wire.JobFailed, Progress{Status: wire.DeliveryAbandoned, Due: Ended}},
	}
	for _, kind := range kinds {
		must(t, s.Write(Scope{Accounts: []string{kind.account}, Queues: []string{kind.name}}, func(tx *Tx) error {
			tx.PutAccount(Account{ID: kind.account, Secrets: []byte{}})
			tx.PutQueue(Queue{Name: kind.name})
			for range rounds {
				e := &Event{ID: tx.NewID(), Account: kind.account, Type: kind.name, Data: []byte("{}")}
				d := &Delivery{Event: e.Seq, Lane: kind.lane, Account: e.Account, Type: e.Type}
				tx.AddJob(Job{ID: tx.NewID(), Account: kind.account, Queue: kind.name, Status: kind.job, Finished: 1})
				tx.AddEvent(e)
				tx.AddDelivery(d)
				tx.Record(Outcome{Position: d.Position(), Progress: kind.delivery})
			}
			return nil
		}))
	}
}

// pagesOfEveryList returns the pages that the first page of each list touches, under each mix of filters.
func pagesOfEveryList(t *testing.T, s *Store) map[string]int {
	var pages int
	r, costs, w := countingPages(t, s, &pages), map[string]int{}, Window{Limit: 5}
	note := func(list string, err error) {
		must(t, err)
		costs[list], pages = pages, 0
	}
	for _, account := range []string{"", "a", "b"} {
		for _, name := range []string{"", "x", "y", "rare"} {
			events := EventFilter{Account: account, Type: name}
			_, err := r.Events(t.Context(), events, w)
			note(fmt.Sprintf("events %+v", events), err)
			for _, status := range []wire.JobStatus{"", wire.JobSucceeded, wire.JobFailed, wire.JobCanceled} {
				jobs := JobFilter{Account: account, Queue: name, Status: status}
				_, err := r.Jobs(t.Context(), jobs, w)
				note(fmt.Sprintf("jobs %+v", jobs), err)
			}
			for _, status := range append(deliveryStatuses, "") {
				for _, lane := range []int64{0, 1} {
					deliveries := DeliveryFilter{Account: account, Type: name, Status: wire.DeliveryStatus(status), Endpoint: ID{Seq: lane}}
					_, err := r.Deliveries(t.Context(), deliveries, w)
					note(fmt.Sprintf("deliveries of %q, %q, %q and lane %d", account, name, status, lane), err)
				}
			}
		}
	}
	return costs
}

func TestNoListScansUnderAnyFilter(t *testing.T) {
	s := openNew(t)
	addRounds(t, s, 200)
	small := pagesOfEveryList(t, s)
	addRounds(t, s, 6000)
	if db, ok := s.db.(*postgres.DB); ok {
		_, err := db.Readers.Exec(t.Context(), "VACUUM ANALYZE")
		must(t, err)
	}
	for list, pages := range pagesOfEveryList(t, s) {
		// The trees are a level deeper.
		if pages > 2*small[list]+20 {
			t.Errorf("%s touches %d pages, and %d with a thirtieth of the rows", list, pages, small[list])
		}
	}
}

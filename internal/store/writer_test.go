package store

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

// place returns a function that opens one new database, of the kind that the tests have been told to use.
func place(t *testing.T) func(clockwork.Clock) *Store {
	path, url := filepath.Join(t.TempDir(), "a b?#%.db"), throwaway.ChosenDatabase(t)
	return func(clock clockwork.Clock) (s *Store) {
		t.Helper()
		o := Options{Clock: clock, OwnTime: true, NodeLease: time.Minute, Log: slog.New(slog.DiscardHandler)}
		var err error
		if url == "" {
			s, err = OpenSQLite(t.Context(), path, o)
		} else {
			s, err = OpenPostgres(t.Context(), url, o)
		}
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
}

func openNew(t *testing.T) *Store {
	t.Helper()
	s := place(t)(clockwork.NewRealClock())
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// inOneBatch holds the writer until all the decisions wait, in their order, and returns their errors.
func inOneBatch(s *Store, decisions ...func(*Tx) error) []error {
	var all sync.WaitGroup
	holding, release := make(chan struct{}), make(chan struct{})
	all.Go(func() {
		_ = s.Write(Scope{}, func(*Tx) error { close(holding); <-release; return nil })
	})
	<-holding
	errs := make([]error, len(decisions))
	for i, decide := range decisions {
		all.Go(func() { errs[i] = s.Write(Scope{}, decide) })
		awaitWaiting(s, i+1)
	}
	close(release)
	all.Wait()
	return errs
}

// count adds one to the queue q and stores an event of a type.
func count(eventType string) func(*Tx) error {
	return func(tx *Tx) error {
		q, _ := tx.Queue("q")
		tx.PutQueue(Queue{Name: "q", Waiting: q.Waiting + 1})
		tx.AddEvent(&Event{ID: tx.NewID(), Account: "a", Type: eventType, Data: []byte("{}")})
		return nil
	}
}

func wantStored(t *testing.T, s *Store, types ...string) {
	t.Helper()
	got, err := values[string](t.Context(), s.Reader, "SELECT type FROM ringback.events ORDER BY seq")
	if err != nil || fmt.Sprint(got) != fmt.Sprint(types) {
		t.Errorf("the events are %v (%v), want %v", got, err, types)
	}
	if q, err := s.Queue(t.Context(), "q"); err != nil || q.Waiting != int64(len(types)) {
		t.Errorf("the count is %+v (%v), want %d", q, err, len(types))
	}
}

func TestWaitingWritesShareOneCommit(t *testing.T) {
	s := openNew(t)
	var seenOutside []string
	inOneBatch(s, count("first"), func(tx *Tx) (err error) {
		inside, err := values[string](t.Context(), tx.Read, "SELECT type FROM ringback.events")
		if err != nil || len(inside) != 1 {
			t.Errorf("a query in the batch sees %v (%v), want the earlier write", inside, err)
		}
		seenOutside, err = values[string](t.Context(), s.Reader, "SELECT type FROM ringback.events")
		return err
	})
	if len(seenOutside) != 0 {
		t.Errorf("%v was committed before the next write of its batch was decided", seenOutside)
	}
	wantStored(t, s, "first")
}

func TestRefusedWriteAddsNoRowsAndHarmsNoOther(t *testing.T) {
	s := openNew(t)
	refusal, hooks := errors.New("no"), 0
	errs := inOneBatch(s, count("before"), func(tx *Tx) error {
		_ = count("refused")(tx)
		tx.OnCommit(func() { hooks++ })
		tx.AfterCommit(func() { hooks++ })
		_, err := tx.Read.Queues(t.Context()) // flushes the batch so far
		return errors.Join(err, refusal)
	}, func(tx *Tx) error {
		_ = count("panicked")(tx)
		panic("a bug")
	}, count("after"))
	if errs[0] != nil || !errors.Is(errs[1], refusal) || !strings.Contains(fmt.Sprint(errs[2]), "a bug") || errs[3] != nil || hooks != 0 {
		t.Errorf("errors %v and %d hooks", errs, hooks)
	}
	wantStored(t, s, "before", "after")
}

func TestFailedFlushIsRetriedWriteByWrite(t *testing.T) {
	s := openNew(t)
	hooks := 0
	errs := inOneBatch(s, func(tx *Tx) error {
		tx.OnCommit(func() { hooks++ })
		return count("before")(tx)
	}, func(tx *Tx) error {
		tx.AddEvent(&Event{ID: tx.NewID()}) // its data is NULL, which the table refuses
		return count("spoilt")(tx)
	}, count("after"))
	if errs[0] != nil || !errors.Is(errs[1], problem.ErrUnavailable) || errs[2] != nil || hooks != 1 {
		t.Errorf("errors %v and %d hooks", errs, hooks)
	}
	wantStored(t, s, "before", "after")
}

func TestCommitsAreSynced(t *testing.T) {
	const full = "2"
	s, query, want := openNew(t), "PRAGMA ringback.synchronous", full
	if s.postgres {
		query, want = "SHOW synchronous_commit", "on"
		// As a database's or a role's settings would.
		_ = s.Write(Scope{}, func(tx *Tx) error { return tx.conn.exec("SET synchronous_commit = off") })
	}
	level, err := Decide(s, Scope{}, func(tx *Tx) (string, error) { return value[string](t.Context(), tx.Read, query) })
	if level != want || err != nil {
		t.Errorf("%s gives %q (%v), want %q", query, level, err, want)
	}
}

func TestSeqRisesWhenTheClockGoesBackOverARestart(t *testing.T) {
	open, last := place(t), int64(0)
	for _, year := range []int{2030, 2020} {
		s := open(clockwork.NewFakeClockAt(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)))
		seq, err := Decide(s, Scope{}, func(tx *Tx) (int64, error) {
			return tx.NextSeq(), nil
		})
		if err := errors.Join(err, s.Close()); err != nil || seq <= last {
			t.Fatalf("in %d the seq is %d (%v), after %d", year, seq, err, last)
		}
		last = seq
	}
}

func TestWriteAfterCloseIsRefused(t *testing.T) {
	s := place(t)(clockwork.NewRealClock())
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if err := s.Write(Scope{}, count("late")); !errors.Is(err, problem.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestLargeWritesAreSplitOverCommitsAndKeepTheirOrder(t *testing.T) {
	s := openNew(t)
	large := func(tx *Tx) error {
		tx.AddEvent(&Event{ID: tx.NewID(), Account: "a", Type: "large", Data: make([]byte, maxBatchWeight+1)})
		tx.PutQueue(Queue{Name: "q", Waiting: 1})
		return nil
	}
	var committed []string
	errs := inOneBatch(s, large, func(tx *Tx) (err error) {
		committed, err = values[string](t.Context(), s.Reader, "SELECT type FROM ringback.events")
		return errors.Join(err, count("next")(tx))
	}, count("last"))
	if err := errors.Join(errs...); err != nil || len(committed) != 1 {
		t.Errorf("%v had been committed before the next write (%v)", committed, err)
	}
	wantStored(t, s, "large", "next", "last")
}

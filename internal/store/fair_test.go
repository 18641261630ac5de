package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/support/fair"
)

func TestOneAccountsQueriesLeaveReadersForOthers(t *testing.T) {
	s := openNew(t)
	var reading sync.WaitGroup
	release, begun := make(chan struct{}), make(chan struct{}, 16)
	defer reading.Wait()
	defer close(release)
	for range cap(begun) {
		reading.Go(func() {
			_ = s.run(fair.WithOwner(t.Context(), "greedy"), driver.Request{Query: "SELECT 1", Read: func(driver.Rows) error {
				begun <- struct{}{}
				<-release
				return nil
			}})
		})
	}
	for range customerReaders / 2 {
		<-begun
	}
	for _, ctx := range []context.Context{fair.WithOwner(t.Context(), "modest"), t.Context()} {
		_, err := s.Queues(ctx)
		must(t, err)
	}
	if len(begun) > 0 {
		t.Errorf("the account holds %d readers more than its half", len(begun))
	}
}

func TestAnAccountsLargeWritesDoNotAllGoBeforeAnothers(t *testing.T) {
	s := openNew(t)
	var writing sync.WaitGroup
	var committed []string
	blocked, release := make(chan struct{}), make(chan struct{})
	writing.Go(func() {
		_ = s.Write(Scope{}, func(*Tx) error {
			close(blocked)
			<-release
			return nil
		})
	})
	<-blocked
	owners := append(slices.Repeat([]string{"heavy"}, 40), "light")
	for i, owner := range owners {
		writing.Go(func() {
			_ = s.Write(Of(owner), func(tx *Tx) error {
				tx.AddEvent(&Event{ID: tx.NewID(), Account: owner, Data: make([]byte, maxBatchWeight/4)})
				tx.OnCommit(func() { committed = append(committed, owner) })
				return nil
			})
		})
		awaitWaiting(s, i+1)
	}
	close(release)
	writing.Wait()
	if place := slices.Index(committed, "light"); len(committed) != len(owners) || place > 5 {
		t.Errorf("the light account's write came at %d of %d, want it in the second batch", place, len(committed))
	}
}

func awaitWaiting(s *Store, n int) {
	for s.writer.Waiting() < n {
		runtime.Gosched()
	}
}

func TestAWriteSeesItsOwnChangesToEndpoints(t *testing.T) {
	s := openNew(t)
	put := func(tx *Tx, lane LaneID, version int64) {
		tx.PutEndpoint(Endpoint{ID: EndpointID(lane), Account: "a", Version: version, Settings: fmt.Append(nil, version)})
	}
	must(t, s.Write(Of("a"), func(tx *Tx) error {
		put(tx, 1, 10)
		put(tx, 2, 10)
		return nil
	}))
	var seen []string
	must(t, s.Write(Of("a"), func(tx *Tx) error {
		put(tx, 1, 11)
		tx.DeleteEndpoint(EndpointID(2))
		put(tx, 3, 11)
		versions, err := tx.EndpointVersions(t.Context(), "a")
		rows, rowsErr := tx.EndpointsAt(t.Context(), versions.Lanes())
		seen = nil
		for _, e := range rows {
			seen = append(seen, fmt.Sprintf("%d %d %s", e.Seq, versions[e.Lane()], e.Settings))
		}
		return errors.Join(err, rowsErr)
	}))
	if want := []string{"1 11 11", "3 11 11"}; !slices.Equal(seen, want) {
		t.Errorf("the write saw %q, want %q", seen, want)
	}
}

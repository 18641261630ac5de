package store

import (
	"strings"
	"testing"
)

func TestAStrictStoreRunsADecisionTwiceAndKeepsOneRun(t *testing.T) {
	s := openNew(t)
	s.options.Strict = true
	runs, commits := 0, 0
	must(t, s.Write(Scope{}, func(tx *Tx) error {
		runs++
		tx.AddEvent(&Event{ID: tx.NewID(), Account: "a", Data: []byte("{}")})
		tx.OnCommit(func() { commits++ })
		return nil
	}))
	page, err := s.Events(t.Context(), EventFilter{}, Window{Limit: 10})
	if err != nil || runs != 2 || commits != 1 || len(page.Rows) != 1 {
		t.Errorf("%d runs gave %d commits and %d events (%v)", runs, commits, len(page.Rows), err)
	}
}

func TestAStrictStoreRefusesAReadThatWouldMissTheWritesOwnChange(t *testing.T) {
	s := openNew(t)
	s.options.Strict = true
	err := s.Write(Scope{}, func(tx *Tx) error {
		e := &Event{ID: tx.NewID(), Account: "a", Data: []byte("{}")}
		tx.AddEvent(e)
		if earlier, err := tx.Earlier.Event(t.Context(), e.Seq); earlier != nil || err != nil {
			t.Errorf("the earlier state has %v (%v)", earlier, err)
		}
		_, err := tx.Read.Event(t.Context(), e.Seq)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "reads events after changing it") {
		t.Errorf("the write gave %v", err)
	}
}

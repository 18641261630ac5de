package store

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
)

// Notice tells the owner of a lane that the database has changed under it.
// The zero Notice says that some may have been missed.
type Notice struct {
	Account string `json:"a"`
	// Lane is NoLane for all of the account's.
	Lane LaneID `json:"l,omitzero"`
	// From and To are the first and last of some events that have new deliveries. From is 0 if anything may have changed.
	From int64 `json:"f,omitzero"`
	To   int64 `json:"t,omitzero"`
}

// logEntry is what a batch adds to the change log, the table "news", in the same commit. Another node reads it when it
// next has its locks, and so learns of an account's deliveries in the order of their events.
type logEntry struct {
	Notices []Notice `json:"notices,omitempty"`
	Topics  []Topic  `json:"topics,omitempty"`
}

// Listen has f called with every node's notices, except for the deliveries that this node adds. f must not block.
func (s *Store) Listen(f func(Notice)) { s.listener.Store(&f) }

// Notify gives out a notice once the write is on disk.
func (tx *Tx) Notify(n Notice) {
	tx.notices.add(n)
	tx.OnCommit(func() { tx.store.notify(n) })
}

// NotifyLanes tells some lanes, each given with its account, that the write deletes or reschedules deliveries of theirs.
func (tx *Tx) NotifyLanes(lanes map[LaneID]string) {
	for lane, account := range lanes {
		tx.Notify(Notice{Account: account, Lane: lane})
	}
}

func (s *Store) notify(n Notice) {
	if f := s.listener.Load(); f != nil {
		(*f)(n)
	}
}

// mayHaveReaders reports whether another node may own a lane or watch a topic.
func (tx *Tx) mayHaveReaders() bool {
	return tx.conn.shared && (!tx.writers.alone || tx.holdsAll != tx.writers.epoch)
}

// logChanges adds the batch's entry to the change log, and reports whether it had one.
func (tx *Tx) logChanges() bool {
	if !tx.mayHaveReaders() || len(tx.notices.items)+len(tx.signals.items) == 0 {
		return false
	}
	n := logEntry{tx.notices.items, tx.signals.items}
	n.condense()
	body, err := json.Marshal(n)
	tx.fail(err)
	tx.fail(tx.conn.exec("INSERT INTO news (slot, seq, body) VALUES (?, ?, ?)", tx.writers.slot, tx.NextSeq(), body))
	return true
}

// condense leaves each topic once, and one notice for each lane that covers all of its.
func (n *logEntry) condense() {
	slices.SortFunc(n.Notices, func(a, b Notice) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.From, b.From)) })
	merged := n.Notices[:0]
	for _, notice := range n.Notices {
		if last := len(merged) - 1; last >= 0 && merged[last].Lane == notice.Lane && merged[last].Account == notice.Account {
			merged[last].To = max(merged[last].To, notice.To)
		} else {
			merged = append(merged, notice)
		}
	}
	n.Notices = merged
	seen := map[Topic]bool{}
	n.Topics = slices.DeleteFunc(slices.Clone(n.Topics), func(t Topic) bool {
		twice := seen[t]
		seen[t] = true
		return twice
	})
}

// applyChanges takes in the other nodes' entries as one, or a lane could start on one node's event before it knew of another's earlier one.
func (s *Store) applyChanges(bodies [][]byte) error {
	var all logEntry
	for _, body := range bodies {
		var n logEntry
		if err := json.Unmarshal(body, &n); err != nil {
			return err
		}
		all.Notices, all.Topics = append(all.Notices, n.Notices...), append(all.Topics, n.Topics...)
	}
	all.condense()
	for _, notice := range all.Notices {
		s.notify(notice)
	}
	s.watchers.signal(all.Topics)
	return nil
}

// resync has everyone look at the database again.
func (s *Store) resync() {
	s.notify(Notice{})
	s.SignalAll()
}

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
	// Lane is 0 for all of the account's.
	Lane int64 `json:"l,omitzero"`
	// From and To are the first and last of some events that have new deliveries. From is 0 if anything may have changed.
	From int64 `json:"f,omitzero"`
	To   int64 `json:"t,omitzero"`
}

// news is what a batch leaves for the other nodes, in the same commit. A node reads it when it
// next holds its locks, and so hears of an account's deliveries in the order of their events.
type news struct {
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

func (s *Store) notify(n Notice) {
	if f := s.listener.Load(); f != nil {
		(*f)(n)
	}
}

// hasCompany reports whether another node may own a lane or watch a topic.
func (tx *Tx) hasCompany() bool {
	return tx.conn.shared && (!tx.outlook.alone || tx.holdsAll != tx.outlook.epoch)
}

// leaveNews stores the batch's news, and reports whether it had any.
func (tx *Tx) leaveNews() bool {
	if !tx.hasCompany() || len(tx.notices.items)+len(tx.signals.items) == 0 {
		return false
	}
	n := news{tx.notices.items, tx.signals.items}
	n.condense()
	body, err := json.Marshal(n)
	tx.fail(err)
	tx.fail(tx.conn.exec("INSERT INTO news (slot, seq, body) VALUES (?, ?, ?)", tx.outlook.slot, tx.NextSeq(), body))
	return true
}

// condense leaves each topic once, and one notice for each lane that covers all of its.
func (n *news) condense() {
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

// hear takes in the other nodes' news as one, or a lane could start on one node's event before it knew of another's earlier one.
func (s *Store) hear(bodies [][]byte) error {
	var all news
	for _, body := range bodies {
		var n news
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

// lostTrack has everyone look at the database again.
func (s *Store) lostTrack() {
	s.notify(Notice{})
	s.SignalAll()
}

package cluster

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
	Lane LaneID `json:"l,omitzero"`
	// From and To are the first and last of some events that have new deliveries. From is 0 if anything may have changed.
	From int64 `json:"f,omitzero"`
	To   int64 `json:"t,omitzero"`
}

// Changes is what a batch adds to the change log, in the same commit. Another node reads it when it
// next has its locks, and so learns of an account's deliveries in the order of their events.
type Changes struct {
	Notices []Notice `json:"notices,omitempty"`
	Topics  []Topic  `json:"topics,omitempty"`
}

// Encode returns the entry for the change log. It reorders the notices.
func (c Changes) Encode() ([]byte, error) { return json.Marshal(c.condensed()) }

// condensed has each topic once, and one notice for each lane that covers all of that lane's.
func (c Changes) condensed() (few Changes) {
	slices.SortFunc(c.Notices, func(a, b Notice) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.From, b.From)) })
	for _, n := range c.Notices {
		last := len(few.Notices) - 1
		if last >= 0 && few.Notices[last].Lane == n.Lane && few.Notices[last].Account == n.Account {
			few.Notices[last].To = max(few.Notices[last].To, n.To)
		} else {
			few.Notices = append(few.Notices, n)
		}
	}
	seen := map[Topic]bool{}
	for _, t := range c.Topics {
		if !seen[t] {
			seen[t] = true
			few.Topics = append(few.Topics, t)
		}
	}
	return few
}

// Listen has f called with every node's notices, except for the deliveries that this node adds. f must not block.
func (v *View) Listen(f func(Notice)) { v.listener.Store(&f) }

// Tell gives a notice to this node's listener.
func (v *View) Tell(n Notice) {
	if f := v.listener.Load(); f != nil {
		(*f)(n)
	}
}

// Apply takes in the other nodes' entries as one, or a lane could start on one node's event before it knew of another's earlier one.
func (v *View) Apply(entries [][]byte) {
	if len(entries) == 0 {
		return
	}
	var all Changes
	for _, entry := range entries {
		var c Changes
		if json.Unmarshal(entry, &c) != nil {
			v.Resync()
			return
		}
		all.Notices = append(all.Notices, c.Notices...)
		all.Topics = append(all.Topics, c.Topics...)
	}
	all = all.condensed()
	for _, n := range all.Notices {
		v.Tell(n)
	}
	v.Signal(all.Topics...)
}

// Resync has everyone look at the database again, after changes may have been missed.
func (v *View) Resync() {
	v.Tell(Notice{})
	v.SignalAll()
}

// Package cluster owns what nodes know of each other: who is a member, which partitions of the background work
// each has, and the notices and signals that pass between them. The store keeps all this in the database.
// On SQLite there is one node, which has every partition.
package cluster

import (
	"sync/atomic"
)

// View is what one node knows of them all.
type View struct {
	membership atomic.Pointer[Membership]
	owned      atomic.Pointer[owned]
	listener   atomic.Pointer[func(Notice)]
	watchers   watchers
	idle       idleWorkers
	waitsEnded chan struct{}
}

// NewView returns that of a node which has not joined yet.
func NewView() *View {
	v := &View{waitsEnded: make(chan struct{})}
	v.membership.Store(new(Membership))
	v.owned.Store(new(owned))
	v.watchers.byTopic = map[Topic]map[chan struct{}]struct{}{}
	v.idle.here = IdleWorkers{}
	return v
}

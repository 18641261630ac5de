// Package cluster owns the sharing of background work among nodes: which
// partitions are this node's, and how they pass to another without overlap.
// On SQLite the one node gets them all.
package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"

	"github.com/ringback-dev/ringback/internal/store"
)

// Work has a node work on the given partitions and no others. It
// returns those others on which it has not finished what it began.
type Work func(ctx context.Context, m store.Membership, partitions []store.Partition) (busy []store.Partition, err error)

// Node keeps this process's share of the partitions.
type Node struct {
	store *store.Store
	work  Work

	epoch int64
	held  []store.Partition
	// unsure says that a trade has failed, and may have been committed or not.
	unsure bool
}

// Join takes the node's share, as far as that is free.
func Join(ctx context.Context, s *store.Store, work Work) (*Node, error) {
	n := &Node{store: s, work: work}
	return n, n.step(ctx)
}

// Run follows the other nodes as they come and go, until ctx ends.
func (n *Node) Run(ctx context.Context, log *slog.Logger) {
	changed, stop := n.store.Watch(store.NodesChanged)
	defer stop()
	for ctx.Err() == nil {
		before := len(n.held)
		if err := n.step(ctx); err != nil && ctx.Err() == nil {
			log.Error("the partitions could not be shared out; the node keeps trying", "error", err)
		} else if len(n.held) != before {
			log.Info("the node's share has changed", "partitions", len(n.held), "nodes", len(n.store.Membership().Nodes))
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// step moves the node's partitions towards its share. It gives one up only once its work has finished with it.
func (n *Node) step(ctx context.Context) error {
	m := n.store.Membership()
	if m.Epoch != n.epoch {
		n.epoch = m.Epoch
		n.held = nil
	}
	share := Share(m)
	busy, err := n.work(ctx, m, intersection(n.held, share))
	if err != nil {
		return err
	}
	surplus := without(n.held, share)
	release := without(surplus, busy)
	lacking := without(share, n.held)
	if !n.unsure && len(release) == 0 && len(lacking) == 0 {
		return nil
	}
	n.held = without(n.held, release)
	n.unsure = true
	held, epoch, err := n.store.Trade(ctx, release, share)
	if err != nil || epoch != m.Epoch {
		return err
	}
	n.held = held
	n.unsure = false
	_, err = n.work(ctx, m, intersection(held, share))
	return err
}

// Share returns a node's partitions. Each goes to the node that draws the highest
// lot for it, so only those move that a node takes on joining or leaves behind.
func Share(m store.Membership) (share []store.Partition) {
	for p := range store.Partition(store.Partitions) {
		lot := func(epoch int64) uint64 { return rand.NewPCG(uint64(epoch), uint64(p)).Uint64() }
		if slices.MaxFunc(m.Nodes, func(a, b int64) int { return cmp.Compare(lot(a), lot(b)) }) == m.Epoch {
			share = append(share, p)
		}
	}
	return share
}

func without(all, some []store.Partition) []store.Partition {
	return slices.DeleteFunc(slices.Clone(all), func(p store.Partition) bool { return slices.Contains(some, p) })
}

func intersection(a, b []store.Partition) []store.Partition {
	return slices.DeleteFunc(slices.Clone(a), func(p store.Partition) bool { return !slices.Contains(b, p) })
}

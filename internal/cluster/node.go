package cluster

import (
	"context"
	"log/slog"
	"slices"
)

// Work has a node work on the given partitions and no others. It
// returns those others on which it has not finished what it began.
type Work func(ctx context.Context, m Membership, partitions []Partition) (busy []Partition, err error)

// Trade gives up some partitions and takes those of the wanted ones that are free.
// It returns all that the node then owns, and under which epoch.
type Trade func(ctx context.Context, release, want []Partition) (owned []Partition, epoch int64, err error)

// Node keeps this process's share of the partitions, and passes them on without overlap.
type Node struct {
	view  *View
	trade Trade
	work  Work

	epoch int64
	owned []Partition
	// unsure says that a trade has failed, and may have been committed or not.
	unsure bool
}

// Join takes the node's share, as far as that is free.
func Join(ctx context.Context, view *View, trade Trade, work Work) (*Node, error) {
	n := &Node{view: view, trade: trade, work: work}
	return n, n.step(ctx)
}

// Run follows the other nodes as they come and go, until ctx ends.
func (n *Node) Run(ctx context.Context, log *slog.Logger) {
	changed, stop := n.view.Watch(NodesChanged)
	defer stop()
	for ctx.Err() == nil {
		before := len(n.owned)
		if err := n.step(ctx); err != nil && ctx.Err() == nil {
			log.Error("the partitions could not be shared out; the node keeps trying", "error", err)
		} else if len(n.owned) != before {
			log.Info("the node's share has changed", "partitions", len(n.owned), "nodes", len(n.view.Membership().Nodes))
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// step moves the node's partitions towards its share. It gives one up only once its work has finished with it.
func (n *Node) step(ctx context.Context) error {
	m := n.view.Membership()
	if m.Epoch != n.epoch {
		n.epoch = m.Epoch
		n.owned = nil
	}
	share := Share(m)
	busy, err := n.work(ctx, m, intersection(n.owned, share))
	if err != nil {
		return err
	}
	surplus := without(n.owned, share)
	release := without(surplus, busy)
	lacking := without(share, n.owned)
	if !n.unsure && len(release) == 0 && len(lacking) == 0 {
		return nil
	}
	n.owned = without(n.owned, release)
	n.unsure = true
	owned, epoch, err := n.trade(ctx, release, share)
	if err != nil {
		return err
	}
	n.view.setOwned(epoch, owned)
	if epoch != m.Epoch {
		return nil
	}
	n.owned = owned
	n.unsure = false
	_, err = n.work(ctx, m, intersection(owned, share))
	return err
}

func without(all, some []Partition) []Partition {
	return slices.DeleteFunc(slices.Clone(all), func(p Partition) bool { return slices.Contains(some, p) })
}

func intersection(a, b []Partition) []Partition {
	return slices.DeleteFunc(slices.Clone(a), func(p Partition) bool { return !slices.Contains(b, p) })
}

package cluster

import (
	"context"
	"log/slog"
	"time"
)

// Membership is this node's place among the others, as of its last heartbeat.
type Membership struct {
	// Epoch is new each time that a node joins, also after the others have given it up.
	Epoch int64
	// Nodes are the epochs of all nodes.
	Nodes []int64
	// Until is when the others may take this node's partitions, or zero for never.
	Until time.Time
}

// NodesChanged is signalled at each heartbeat, and when partitions have become free.
var NodesChanged = Topic{Kind: "nodes"}

// Membership returns the present one.
func (v *View) Membership() Membership { return *v.membership.Load() }

// SetMembership records what a heartbeat has found.
func (v *View) SetMembership(m Membership) {
	v.membership.Store(&m)
	v.Signal(NodesChanged)
}

const (
	beatsPerLease = 10
	// After an outage every lease has run out, so a node leaves the others this many beats to renew theirs.
	beatsBeforeExpelling = 3
)

// KeepLease calls beat until ctx ends. beat renews the node's lease and, if asked to, expels the nodes whose leases have run out.
func KeepLease(ctx context.Context, lease time.Duration, log *slog.Logger, beat func(ctx context.Context, expel bool) error) {
	ticker := time.NewTicker(lease / beatsPerLease)
	defer ticker.Stop()
	beatsInARow := beatsBeforeExpelling
	failing := false
	for {
		rested := time.Now()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		wasFrozen := time.Since(rested) > lease/2
		if wasFrozen {
			beatsInARow = 1
		}
		err := beat(ctx, beatsInARow >= beatsBeforeExpelling)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			log.Error("the node's lease could not be renewed; it keeps trying", "error", err)
		} else if err == nil && failing {
			log.Info("the database is back")
		}
		failing = err != nil
		beatsInARow++
		if failing {
			beatsInARow = 0
		}
	}
}

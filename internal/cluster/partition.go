package cluster

import (
	"cmp"
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// Partitions is how many parts the background work comes in. Each has one node as its owner.
const Partitions = 256

// MaxNodes is as many as can have a partition.
const MaxNodes = Partitions

// Partition is a number below [Partitions].
type Partition = int64

// PartitionOfLane spreads lanes evenly, whatever the low bits of their numbers are.
func PartitionOfLane(lane LaneID) Partition { return Partition(lane.Hash() >> 56) }

// PartitionOfAccount places work that goes by account.
func PartitionOfAccount(id string) Partition {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id)) // it never fails
	return PartitionOfLane(LaneID(h.Sum64()))
}

// Share returns a node's partitions. Each goes to the node that draws the highest
// lot for it, so only those move that a node takes on joining or leaves behind.
func Share(m Membership) (share []Partition) {
	for p := range Partition(Partitions) {
		lot := func(epoch int64) uint64 { return rand.NewPCG(uint64(epoch), uint64(p)).Uint64() }
		winner := slices.MaxFunc(m.Nodes, func(a, b int64) int { return cmp.Compare(lot(a), lot(b)) })
		if winner == m.Epoch {
			share = append(share, p)
		}
	}
	return share
}

// owned is the partitions that a node had after its last trade.
type owned struct {
	epoch      int64
	partitions []Partition
}

// Owned returns this node's partitions.
func (v *View) Owned() []Partition {
	o := v.owned.Load()
	if o.epoch != v.Membership().Epoch {
		return nil
	}
	return o.partitions
}

// Owns reports whether a partition is this node's. It may just have passed
// to another, so it spares double work but must not be all that keeps a write right.
func (v *View) Owns(p Partition) bool { return slices.Contains(v.Owned(), p) }

// Leads reports whether this node does the work that needs only one.
func (v *View) Leads() bool { return v.Owns(0) }

// setOwned records a trade. If that has brought a partition, all background work looks for what there is to do.
func (v *View) setOwned(epoch int64, partitions []Partition) {
	gained := slices.ContainsFunc(partitions, func(p Partition) bool { return !v.Owns(p) })
	v.owned.Store(&owned{epoch, partitions})
	if gained && epoch == v.Membership().Epoch {
		v.SignalAll()
	}
}

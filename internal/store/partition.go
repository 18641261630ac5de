package store

import (
	"context"
	"slices"
	"time"
)

// Partitions is how many parts the background work comes in. Each has one node as its owner.
const Partitions = 256

// maxNodes is as many as can have a partition.
const maxNodes = Partitions

// Partition is a number below [Partitions].
type Partition = int64

// PartitionOfLane spreads lanes evenly, whatever the low bits of their numbers are.
func PartitionOfLane(lane LaneID) Partition { return Partition(uint64(lane) * golden >> 56) }

// PartitionOfAccount places work that goes by account.
func PartitionOfAccount(id string) Partition { return PartitionOfLane(LaneID(hash(0, id))) }

// Membership is this node's place among the others, as of its last heartbeat.
type Membership struct {
	// Epoch is new each time that a node joins, also after the others have given it up.
	Epoch int64
	// Nodes are the epochs of all nodes.
	Nodes []int64
	// Until is when the others may take this node's partitions, or zero for never.
	Until time.Time
}

// Membership returns the present one. [NodesChanged] is signalled at each heartbeat.
func (s *Store) Membership() Membership { return s.db.membership() }

// Epoch is the node's, which holds until the batch ends.
func (tx *Tx) Epoch() int64 { return tx.writers.epoch }

// Alone reports whether there is no other node.
func (tx *Tx) Alone() bool { return tx.writers.alone }

// holding is the partitions that a node had after its last trade.
type holding struct {
	epoch      int64
	partitions []Partition
}

// Owns reports whether a partition is this node's. It may just have passed
// to another, so it spares double work but must not be all that keeps a write right.
func (s *Store) Owns(p Partition) bool { return slices.Contains(s.Holding(), p) }

// Holding returns all that it owns.
func (s *Store) Holding() []Partition {
	if h := s.holding.Load(); h != nil && h.epoch == s.Membership().Epoch {
		return h.partitions
	}
	return nil
}

// Leads reports whether this node does the work that needs only one.
func (s *Store) Leads() bool { return s.Owns(0) }

// Trade gives up some partitions and takes those of the wanted ones that are free.
// It returns all that the node then holds, and under which epoch.
func (s *Store) Trade(ctx context.Context, release, want []Partition) (held []Partition, epoch int64, err error) {
	held, epoch = want, sqliteEpoch
	if s.shared {
		held, epoch, err = s.trade(ctx, release, want)
		if err != nil {
			return nil, 0, err
		}
	}
	gained := slices.ContainsFunc(held, func(p Partition) bool { return !s.Owns(p) })
	s.holding.Store(&holding{epoch, held})
	if gained && epoch == s.Membership().Epoch {
		s.SignalAll()
	}
	return held, epoch, nil
}

func (s *Store) trade(ctx context.Context, release, want []Partition) (held []Partition, epoch int64, err error) {
	err = s.Write(Task("partitions"), func(tx *Tx) error {
		epoch = tx.Epoch()
		kept, err := values[Partition](ctx, tx.Read, "SELECT id FROM partitions WHERE epoch = ? AND id NOT"+inList, epoch, list(release))
		if err != nil {
			return err
		}
		taken, err := values[Partition](ctx, tx.Read, "SELECT id FROM partitions WHERE epoch <> ?", epoch)
		if err != nil {
			return err
		}
		gained := slices.DeleteFunc(slices.Clone(want), func(p Partition) bool { return slices.Contains(kept, p) || slices.Contains(taken, p) })
		held = slices.Concat(kept, gained)
		if len(release) > 0 {
			tx.exec("DELETE FROM partitions WHERE epoch = ? AND id"+inList, epoch, list(release))
			tx.Signal(NodesChanged)
		}
		tx.exec("INSERT INTO partitions SELECT unnest(?::bigint[]), ?", list(gained), epoch)
		// From its next batch on, a node that holds them all has nobody to tell of new deliveries.
		// Until this one is known to have committed it tells them anyway, which is never wrong.
		tx.holdsAll = 0
		if len(held) == Partitions {
			tx.OnCommit(func() { tx.holdsAll = epoch })
		}
		return nil
	})
	return held, epoch, err
}

package lane

import (
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
)

// ownership is how far a partition's lanes are this node's to send.
type ownership uint8

const (
	foreign ownership = iota
	// acquiring lanes read the database first, since it may have work that they do not know of.
	acquiring
	owned
	// releasing lanes finish the attempts under way and start no more.
	releasing
)

// partitions says which lanes are this node's.
type partitions struct {
	ownerships [cluster.Partitions]ownership
	laneCounts [cluster.Partitions]int
	// An outcome is recorded only under the epoch that its lane was made in, and no attempt starts after leaseUntil.
	epoch      int64
	leaseUntil time.Time
	// resyncs counts the times that notices may have been missed.
	resyncs int
}

func (p *partitions) ownershipOf(id store.LaneID) ownership {
	return p.ownerships[cluster.PartitionOfLane(id)]
}

func (o ownership) sends() bool { return o == owned || o == acquiring }

func (p *partitions) sends(id store.LaneID) bool { return p.ownershipOf(id).sends() }

// leaseExpired reports that another node may have taken over, as after this one has been frozen.
func (p *partitions) leaseExpired() bool {
	return !p.leaseUntil.IsZero() && time.Until(p.leaseUntil) < 0
}

// Own has the scheduler send for these partitions and no others. It returns the others that still have attempts under way.
// It calls busyLanes, for the lanes that have unfinished deliveries, only if a partition is new to it.
func (s *Scheduler) Own(m cluster.Membership, keep []cluster.Partition, busyLanes func() ([]*store.BusyLane, error)) ([]cluster.Partition, error) {
	change := s.changeOwnership(m, keep)
	if len(change.acquiring) == 0 {
		return change.releasing, nil
	}
	lanes, err := busyLanes()
	if err != nil {
		return change.releasing, err
	}
	s.mu.Lock()
	defer s.unlock()
	for _, busy := range lanes {
		if s.ownershipOf(busy.Lane) == acquiring {
			s.advance(s.lane(busy.Lane, busy.Account), s.options.Clock.Now())
		}
	}
	// After a resync those lanes may be out of date, and the next call looks again.
	if s.resyncs == change.resyncs {
		for _, p := range change.acquiring {
			s.ownerships[p] = owned
		}
	}
	return change.releasing, nil
}

// ownershipChange is the partitions that are on their way in or out.
type ownershipChange struct {
	acquiring, releasing []cluster.Partition
	resyncs              int
}

// changeOwnership moves each partition a step towards being owned or foreign.
func (s *Scheduler) changeOwnership(m cluster.Membership, keep []cluster.Partition) ownershipChange {
	s.mu.Lock()
	defer s.unlock()
	var kept [cluster.Partitions]bool
	for _, p := range keep {
		kept[p] = true
	}
	lanesAffected := s.leaseExpired()
	for p, o := range s.ownerships {
		if o.sends() && (!kept[p] || m.Epoch != s.epoch) {
			s.ownerships[p] = releasing
			lanesAffected = true
		}
	}
	s.epoch = m.Epoch
	s.leaseUntil = m.Until
	if lanesAffected {
		s.advanceAll()
	}
	change := ownershipChange{resyncs: s.resyncs}
	for p := range cluster.Partition(cluster.Partitions) {
		o := &s.ownerships[p]
		if *o == releasing && s.laneCounts[p] == 0 {
			*o = foreign
		}
		if *o == foreign && kept[p] {
			*o = acquiring
		}
		switch *o {
		case releasing:
			change.releasing = append(change.releasing, p)
		case acquiring:
			change.acquiring = append(change.acquiring, p)
		}
	}
	return change
}

// release lets go of a lane as soon as it has nothing under way.
func (s *Scheduler) release(l *lane) {
	s.trim(l, 0, 0)
	if l.unrecorded > 0 || l.reading != nil {
		return
	}
	s.removeLane(l)
	if s.laneCounts[cluster.PartitionOfLane(l.id)] == 0 {
		s.options.PartitionsChanged()
	}
}

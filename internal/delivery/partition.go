package delivery

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// tenure is how far a partition's lanes are this node's to send.
type tenure uint8

const (
	foreign tenure = iota
	// adopting lanes read the database first, since it may hold work that they do not know of.
	adopting
	owned
	// yielding lanes finish the attempts under way and start no more.
	yielding
)

// partitions is the dispatcher's share of the lanes.
type partitions struct {
	tenures [store.Partitions]tenure
	// populated counts each one's lanes.
	populated [store.Partitions]int
	// An outcome is recorded only under the epoch that its lane was made in, and none is attempted past until.
	epoch int64
	until time.Time
	// doubts counts the times that notices may have been missed.
	doubts int
}

func (p *partitions) tenureOf(lane int64) tenure { return p.tenures[store.PartitionOfLane(lane)] }

func (p *partitions) sends(lane int64) bool {
	t := p.tenureOf(lane)
	return t == owned || t == adopting
}

// lapsed reports that another node may have taken over, as after this one has been frozen.
func (p *partitions) lapsed() bool { return !p.until.IsZero() && time.Until(p.until) < 0 }

// Own has the service send for these partitions and no others.
// It returns the others that still have attempts under way, and signals [store.NodesChanged] as they end.
func (s *Service) Own(ctx context.Context, m store.Membership, keep []store.Partition) (busy []store.Partition, err error) {
	d := s.dispatcher
	busy, fresh, doubts := d.shift(m, keep)
	if len(fresh) == 0 {
		return busy, nil
	}
	lanes, err := s.Store.BusyLanes(ctx)
	if err != nil {
		return busy, err
	}
	d.mu.Lock()
	defer d.unlock()
	for _, b := range lanes {
		if d.tenureOf(b.Lane) == adopting {
			d.pump(d.lane(b.Lane, b.Account), d.clock.Now())
		}
	}
	for _, p := range fresh {
		if d.doubts == doubts {
			d.tenures[p] = owned
		}
	}
	return busy, nil
}

// shift moves each partition a step towards its new tenure, and returns those that yield and those being adopted.
func (d *dispatcher) shift(m store.Membership, keep []store.Partition) (busy, fresh []store.Partition, doubts int) {
	d.mu.Lock()
	defer d.unlock()
	var kept [store.Partitions]bool
	for _, p := range keep {
		kept[p] = true
	}
	stir := d.lapsed()
	for p, t := range d.tenures {
		if (t == owned || t == adopting) && (!kept[p] || m.Epoch != d.epoch) {
			d.tenures[p], stir = yielding, true
		}
	}
	if d.epoch, d.until = m.Epoch, m.Until; stir {
		for _, l := range d.lanes {
			d.pump(l, d.clock.Now())
		}
	}
	for p := range store.Partition(store.Partitions) {
		t := &d.tenures[p]
		if *t == yielding && d.populated[p] == 0 {
			*t = foreign
		}
		if *t == foreign && kept[p] {
			*t = adopting
		}
		switch *t {
		case yielding:
			busy = append(busy, p)
		case adopting:
			fresh = append(fresh, p)
		}
	}
	return busy, fresh, d.doubts
}

// yield lets go of a lane as soon as it has nothing under way.
func (d *dispatcher) yield(l *lane) {
	d.shed(l, 0, 0)
	if l.unrecorded > 0 || l.reading != nil {
		return
	}
	if d.retire(l); d.populated[store.PartitionOfLane(l.id)] == 0 {
		d.s.Store.Signal(store.NodesChanged)
	}
}

// hear takes in a change to the database that did not come as a hand-off.
func (d *dispatcher) hear(n store.Notice) {
	d.mu.Lock()
	defer d.unlock()
	switch {
	case n == store.Notice{}:
		d.doubt()
	case n.Lane == 0:
		if sh := d.shares[n.Account]; sh != nil {
			for _, l := range sh.lanes {
				// A customer may have thousands of callback lanes that only wait for a retry, and this runs in the writer.
				if l.id > 0 || len(l.held) > 0 || l.reading != nil {
					d.restart(l)
				}
			}
		}
	case !d.sends(n.Lane):
	case n.From == 0:
		d.restart(d.lane(n.Lane, n.Account))
	default:
		l := d.lane(n.Lane, n.Account)
		l.told = true
		l.miss(n.From, n.To)
		d.pump(l, d.clock.Now())
	}
}

// doubt has every partition adopted anew.
func (d *dispatcher) doubt() {
	d.doubts++
	for p, t := range d.tenures {
		if t == owned {
			d.tenures[p] = adopting
		}
	}
	for _, l := range d.lanes {
		d.forget(l)
		d.pump(l, d.clock.Now())
	}
	d.s.Store.Signal(store.NodesChanged)
}

package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/store"
)

// dispatcher decides when each delivery is sent. One lock covers all lanes, and no I/O happens under it.
type dispatcher struct {
	s     *Service
	clock clockwork.Clock
	// busy counts the reads, and the deliveries whose outcome has not been written.
	busy     sync.WaitGroup
	recorder recorder

	mu      sync.Mutex
	running bool
	partitions
	lanes  map[int64]*lane
	shares map[string]*share
	budget budget
	// windows remembers lanes that answered and then went idle, so they need not prove themselves again.
	windows *simplelru.LRU[int64, int]
	// started are the attempts that get a goroutine when the lock is released.
	started []*task
	// relieved are the accounts whose lanes have shed memory that has not been offered to others yet.
	relieved []*share
	// demoting says that a look for requests that hang is due.
	demoting bool
}

func newDispatcher(s *Service) (*dispatcher, error) {
	windows, err := simplelru.NewLRU[int64, int](50_000, nil)
	if err != nil {
		return nil, err
	}
	d := &dispatcher{
		s: s, clock: s.Store.Clock(), recorder: recorder{arrived: make(chan struct{}, 1)},
		lanes: map[int64]*lane{}, shares: map[string]*share{}, budget: newBudget(s.Limits), windows: windows,
	}
	s.Store.Listen(d.hear)
	return d, nil
}

func (d *dispatcher) run(ctx context.Context) error {
	d.mu.Lock()
	d.running = true
	for _, l := range d.lanes {
		d.pump(l, d.clock.Now())
	}
	d.unlock()

	drained := make(chan struct{})
	context.AfterFunc(ctx, func() {
		d.mu.Lock()
		d.running = false
		for _, l := range d.lanes {
			l.stopTimer()
			l.stopFilter()
		}
		d.mu.Unlock()
		d.busy.Wait()
		close(drained)
	})
	return d.record(ctx, drained)
}

// unlock releases the lock and sends what was started under it.
func (d *dispatcher) unlock() {
	for _, t := range d.takeStarted() {
		go d.work(t)
	}
}

func (d *dispatcher) takeStarted() []*task {
	defer d.mu.Unlock()
	for i := 0; i < len(d.relieved); i++ { // unblocking may add to it
		d.unblock(d.relieved[i], d.clock.Now())
	}
	d.relieved = nil
	started := d.started
	d.started = nil
	return started
}

// lane returns a lane, making it if it was idle.
func (d *dispatcher) lane(id int64, account string) *lane {
	if l := d.lanes[id]; l != nil {
		return l
	}
	sh := d.shares[account]
	if sh == nil {
		sh = &share{account: account, lanes: map[int64]*lane{}, waiting: waitlist{bit: 1}}
		d.shares[account] = sh
	}
	l := &lane{id: id, epoch: d.epoch, share: sh, held: map[int64]*task{}, subjects: map[string]struct{}{}}
	if l.window, l.tried = d.windows.Peek(id); !l.tried {
		l.window = firstWindow
	}
	d.lanes[id], sh.lanes[id] = l, l
	if d.populated[store.PartitionOfLane(id)]++; d.tenureOf(id) == adopting {
		d.forget(l)
	}
	return l
}

func (d *dispatcher) retire(l *lane) {
	l.stopTimer()
	if l.tried && !l.hung {
		d.windows.Add(l.id, max(l.window, firstWindow))
	} else {
		d.windows.Remove(l.id)
	}
	delete(d.lanes, l.id)
	d.populated[store.PartitionOfLane(l.id)]--
	if delete(l.share.lanes, l.id); len(l.share.lanes) == 0 {
		delete(d.shares, l.share.account)
	}
}

// handOff gives lanes their new deliveries, in commit order. A lane that cannot
// take one falls behind, and reads it from the database later.
func (d *dispatcher) handOff(tasks []task) {
	d.mu.Lock()
	defer d.unlock()
	now := d.clock.Now()
	for i := range tasks {
		t := &tasks[i]
		if !d.sends(t.Lane) {
			continue // its owner has the news
		}
		l := d.lane(t.Lane, t.Account)
		if _, read := l.held[t.Event]; read {
			continue
		}
		if l.reading == nil && !l.behind {
			l.endpoint, l.paused = t.endpoint, t.endpoint != nil && t.endpoint.paused
		}
		first := len(l.held) == 0
		g := l.grade(now, first)
		if l.reading != nil || l.behind || l.awaitsRetry() || len(l.inLine) >= l.appetite(now) || d.budget.blocker(l, g, memory, first) != nil {
			l.miss(t.Event, t.Event)
		} else {
			d.hold(l, t, g, &l.inLine)
		}
		d.pump(l, now)
	}
}

// restart has a lane drop what waits in its memory and read the database again.
func (d *dispatcher) restart(l *lane) {
	d.forget(l)
	l.forgive()
	d.pump(l, d.clock.Now())
}

func (d *dispatcher) forget(l *lane) {
	d.shed(l, 0, 0)
	l.fallBehind(0)
	l.readAt, l.filterTook = time.Time{}, 0
	l.retryAt, l.paused, l.closed = overdue, false, ""
	if l.reading != nil {
		l.reading.stale = true
	}
}

// work sends a delivery, and goes on with the next one that its end has started.
func (d *dispatcher) work(t *task) {
	for {
		began := d.clock.Now()
		answer := d.s.send(t, began)
		now := d.clock.Now()
		t.conclude(answer, began, now)

		d.mu.Lock()
		l := t.lane
		l.learn(answer, now, now.Sub(began), l.sending >= l.window || l.behind)
		l.sending, t.sentAt = l.sending-1, time.Time{}
		d.budget.take(l, t.sentAs, sockets, -1)
		d.recorder.add(t, answer.TimedOut)
		d.unblock(l.share, now) // those that waited go first
		d.pump(l, now)
		started := d.takeStarted()
		if len(started) == 0 {
			return
		}
		t = started[0]
		for _, other := range started[1:] {
			go d.work(other)
		}
	}
}

// recorded lets go of deliveries whose outcomes have committed.
func (d *dispatcher) recorded(tasks []*task) {
	d.mu.Lock()
	defer d.unlock()
	now := d.clock.Now()
	for _, t := range tasks {
		t.lane.end(t)
		d.release(t)
	}
	for _, t := range tasks {
		d.unblock(t.lane.share, now)
		d.pump(t.lane, now)
	}
}

// reread tells the lanes of deliveries that a write deletes or reschedules.
func reread(tx *store.Tx, lanes map[int64]string) {
	for lane, account := range lanes {
		tx.Notify(store.Notice{Account: account, Lane: lane})
	}
}

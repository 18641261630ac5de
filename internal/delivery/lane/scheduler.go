// Package lane is the scheduler: it decides when each delivery is sent, and how much each lane may have in memory and under way.
//
// A lane is the deliveries to one endpoint, or to one account's callbacks at one origin. The database has all of
// them, and a lane loads only the next few. docs/architecture.md draws the states of a lane and of a task.
package lane

import (
	"context"
	"log/slog"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
)

// Options are what the scheduler takes besides its backend.
type Options struct {
	Clock clockwork.Clock
	Log   *slog.Logger
	// Sockets and Memory bound the attempts under way and the bytes of the deliveries that are loaded.
	Sockets, Memory int
	// PartitionsChanged asks for another call of [Scheduler.Own]. It must not block.
	PartitionsChanged func()
}

// Scheduler has all the lanes of a node. One lock covers them, and no I/O happens under it.
type Scheduler struct {
	options Options
	// busy counts the reads, the filters' runs, and the tasks whose outcome has not committed.
	busy sync.WaitGroup

	mu sync.Mutex
	// backend is set by Run, and nothing is started unless running is set too.
	backend Backend
	running bool
	partitions
	lanes    map[store.LaneID]*lane
	accounts map[string]*account
	budget   budget
	// windows remembers lanes that answered and then went idle, so they need not prove themselves again.
	windows *simplelru.LRU[store.LaneID, int]
	// started are the attempts that get a goroutine when the lock is released.
	started []*Task
	// freed are the accounts whose lanes have given back memory that has not been offered to others yet.
	freed []*account
	// demoting says that a look for attempts that hang is due.
	demoting bool
}

// New returns a scheduler that owns no partition yet.
func New(o Options) *Scheduler {
	windows, _ := simplelru.NewLRU[store.LaneID, int](50_000, nil) // it refuses only a size of 0
	return &Scheduler{
		options:  o,
		lanes:    map[store.LaneID]*lane{},
		accounts: map[string]*account{},
		budget:   newBudget(o.Sockets, o.Memory),
		windows:  windows,
	}
}

// Run sends until ctx ends, and returns once the attempts under way have ended and been recorded.
func (s *Scheduler) Run(ctx context.Context, backend Backend) {
	s.mu.Lock()
	s.backend = backend
	s.running = true
	s.advanceAll()
	s.unlock()

	<-ctx.Done()
	s.mu.Lock()
	s.running = false
	for _, l := range s.lanes {
		l.stopTimer()
		l.stopFilter()
	}
	s.mu.Unlock()
	s.busy.Wait()
}

// Add gives lanes their new deliveries, in commit order. A lane that cannot
// take one falls behind, and reads it from the database later.
func (s *Scheduler) Add(tasks []Task) {
	s.mu.Lock()
	defer s.unlock()
	now := s.options.Clock.Now()
	for i := range tasks {
		t := &tasks[i]
		if !s.sends(t.Delivery.Lane) {
			continue // its owner gets a notice
		}
		l := s.lane(t.Delivery.Lane, t.Delivery.Account)
		if l.loaded[t.seq()] != nil {
			continue // a read has found it already
		}
		upToDate := l.reading == nil && !l.behind
		if upToDate {
			l.settings = t.Settings
			l.paused = t.Settings != nil && t.Settings.Paused
		}
		isFirst := len(l.loaded) == 0
		h := l.health(now, isFirst)
		wanted := upToDate && !l.awaitsRetry() && len(l.inLine) < l.prefetch(now)
		if wanted && s.budget.blocker(l, h, memory, isFirst) == nil {
			s.load(l, t, h, &l.inLine)
		} else {
			l.miss(t.seq(), t.seq())
		}
		s.advance(l, now)
	}
}

// Recorded lets go of tasks whose outcomes have committed.
func (s *Scheduler) Recorded(tasks []*Task) {
	defer s.busy.Add(-len(tasks))
	s.mu.Lock()
	defer s.unlock()
	now := s.options.Clock.Now()
	for _, t := range tasks {
		t.lane.end(t)
		s.unload(t)
	}
	for _, t := range tasks {
		s.wakeWaiting(t.lane.account, now)
		s.advance(t.lane, now)
	}
}

// unlock releases the lock and sends what was started under it.
func (s *Scheduler) unlock() {
	for _, t := range s.unlockAndTakeStarted() {
		go s.send(t)
	}
}

func (s *Scheduler) unlockAndTakeStarted() []*Task {
	defer s.mu.Unlock()
	for i := 0; i < len(s.freed); i++ { // waking lanes may add to it
		s.wakeWaiting(s.freed[i], s.options.Clock.Now())
	}
	s.freed = nil
	started := s.started
	s.started = nil
	return started
}

// send makes an attempt, and goes on with the next one that its end has started, which spares a goroutine.
func (s *Scheduler) send(t *Task) {
	for {
		began := s.options.Clock.Now()
		result := t.To.Send(&t.Message, began)
		now := s.options.Clock.Now()
		t.conclude(result, began, now)

		s.mu.Lock()
		l := t.lane
		windowWasFull := l.sending >= l.window || l.behind
		l.observe(result, now, now.Sub(began), windowWasFull)
		l.sending--
		t.sending = false
		s.budget.take(l, t.socketPool, sockets, -1)
		s.backend.Record(t)
		s.wakeWaiting(l.account, now) // those that waited go first
		s.advance(l, now)
		started := s.unlockAndTakeStarted()
		if len(started) == 0 {
			return
		}
		t = started[0]
		for _, other := range started[1:] {
			go s.send(other)
		}
	}
}

// lane returns a lane, and makes it if it was idle.
func (s *Scheduler) lane(id store.LaneID, accountID string) *lane {
	if l := s.lanes[id]; l != nil {
		return l
	}
	a := s.accounts[accountID]
	if a == nil {
		a = newAccount(accountID)
		s.accounts[accountID] = a
	}
	l := &lane{id: id, epoch: s.epoch, account: a, loaded: map[int64]*Task{}, subjects: map[string]struct{}{}}
	l.window, l.tried = s.windows.Peek(id)
	if !l.tried {
		l.window = firstWindow
	}
	s.lanes[id] = l
	a.lanes[id] = l
	s.laneCounts[cluster.PartitionOfLane(id)]++
	if s.ownershipOf(id) == acquiring {
		s.invalidate(l)
	}
	return l
}

func (s *Scheduler) removeLane(l *lane) {
	l.stopTimer()
	if l.tried && !l.timedOut {
		s.windows.Add(l.id, max(l.window, firstWindow))
	} else {
		s.windows.Remove(l.id)
	}
	delete(s.lanes, l.id)
	s.laneCounts[cluster.PartitionOfLane(l.id)]--
	delete(l.account.lanes, l.id)
	if len(l.account.lanes) == 0 {
		delete(s.accounts, l.account.id)
	}
}

// States groups the lanes that have work by how their receivers are.
type States struct {
	Answering, Failing, Paused []store.LaneID
}

// States returns the present ones.
func (s *Scheduler) States() (states States) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, l := range s.lanes {
		switch {
		case l.paused:
			states.Paused = append(states.Paused, id)
		case l.failures > 0 || l.awaitsRetry():
			states.Failing = append(states.Failing, id)
		default:
			states.Answering = append(states.Answering, id)
		}
	}
	return states
}

package filter

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/support/fair"
)

const (
	timeSlice = 500 * time.Microsecond
	// longestSlice is the most that one slice counts for. A longer one means that the system ran something else meanwhile.
	longestSlice = 10 * timeSlice
	// The full limits, for an event of up to 1 MiB. They grow with each further MiB.
	maxTime      = 5 * time.Second
	maxMemory    = 40 << 20
	timePerMiB   = 2 * time.Second
	memoryPerMiB = 24 << 20
)

// class is a limit on time and memory, with places for as many filters as may use that much memory at once.
// A filter that outgrows a class starts again in the next, so it never waits behind much longer ones.
type class struct {
	time   time.Duration
	memory int
	// grows says that the limits grow with the event.
	grows  bool
	places *fair.Pool
}

// scheduler decides when filters run: one at a time for an account, in slices, on at most half the cores.
type scheduler struct {
	cores   *fair.Pool
	classes []class

	mu       sync.Mutex
	accounts map[string]*accountLock
}

type accountLock struct {
	held chan struct{}
	// users counts the holder and those who wait, so that the last can remove the lock.
	users int
}

func newScheduler() *scheduler {
	return &scheduler{
		cores: fair.NewPool(int64(max(1, runtime.GOMAXPROCS(0)/2))),
		classes: []class{
			{time: 20 * time.Millisecond, memory: 2 << 20, places: fair.NewPool(16)},
			{time: 500 * time.Millisecond, memory: maxMemory / 2, places: fair.NewPool(1)},
			{time: maxTime, memory: maxMemory, grows: true, places: fair.NewPool(1)},
		},
		accounts: map[string]*accountLock{},
	}
}

// run does an account's work on an event of some size. The work may be stopped and begun again.
func (s *scheduler) run(ctx context.Context, account string, eventBytes int, work func(*meter)) error {
	lock := s.join(account)
	defer s.leave(account, lock)
	select {
	case lock.held <- struct{}{}:
		defer func() { <-lock.held }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var err error
	for _, c := range s.classes {
		if c.grows {
			furtherMiB := (eventBytes - 1) / (1 << 20)
			c.time += time.Duration(furtherMiB) * timePerMiB
			c.memory += furtherMiB * memoryPerMiB
		}
		err = s.attempt(ctx, account, c, work)
		if !errors.As(err, &limitError{}) {
			break
		}
	}
	return err
}

func (s *scheduler) attempt(ctx context.Context, account string, c class, work func(*meter)) error {
	err := c.places.Take(ctx, account, 1)
	if err != nil {
		return err
	}
	defer c.places.Give(account, 1)
	t := &turn{ctx: ctx, cores: s.cores, account: account, limit: c.time}
	err = t.begin()
	if err != nil {
		return err
	}
	defer t.end()
	m := &meter{stepsLeft: stepsPerPause, pause: t.yield, maxMemory: c.memory}
	return m.run(work)
}

func (s *scheduler) join(account string) *accountLock {
	s.mu.Lock()
	defer s.mu.Unlock()
	lock := s.accounts[account]
	if lock == nil {
		lock = &accountLock{held: make(chan struct{}, 1)}
		s.accounts[account] = lock
	}
	lock.users++
	return lock
}

func (s *scheduler) leave(account string, lock *accountLock) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lock.users--
	if lock.users == 0 {
		delete(s.accounts, account)
	}
}

// turn is one attempt's use of the cores. Only the time in which it has a core counts against its limit.
type turn struct {
	ctx         context.Context
	cores       *fair.Pool
	account     string
	used, limit time.Duration
	hasCore     bool
	began       time.Time
}

func (t *turn) begin() error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	err := t.cores.Take(t.ctx, t.account, 1)
	t.hasCore = err == nil
	t.began = time.Now()
	return err
}

func (t *turn) end() {
	if t.hasCore {
		t.hasCore = false
		t.used += min(time.Since(t.began), longestSlice)
		t.cores.Give(t.account, 1)
	}
}

// yield lets the other accounts go first if the slice is over.
func (t *turn) yield() error {
	if time.Since(t.began) < timeSlice {
		return nil
	}
	t.end()
	if t.used > t.limit {
		return limitError{t.limit.String()}
	}
	err := t.begin()
	// Filters that hand a core straight to each other would keep the runtime's processor for 10 ms,
	// while the rest of the server waits in its queue.
	runtime.Gosched()
	t.began = time.Now()
	return err
}

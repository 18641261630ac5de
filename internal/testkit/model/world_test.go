package model

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	leaseTime  = time.Hour
	jobTimeout = 90 * time.Minute
	maxRuns    = 3
	backoff    = 5 * time.Minute
	// maxFailures is the length of the schedule in contract.
	maxFailures = 3
	contract    = "extends = 'standard'\nretry.delays = ['20s', '10m']"
	never       = 50 * 365 * 24 * time.Hour
)

// world is the nodes of one installation, its customers' receiver, and the model of both.
type world struct {
	t        *testing.T
	random   *rand.Rand
	counts   map[string]int
	step     atomic.Int64
	clock    *machineClock
	nodes    []*servertest.Server
	receiver *receiver

	accounts []*account
	// queues are default and first. The pipeline both runs first and then default.
	queues   []*queue
	jobs     []*job
	leases   []*lease
	receipts []*receipt
	replays  map[replay]bool
	// latest is the furthest that the clock has been.
	latest  time.Time
	tickets int
}

type account struct {
	id, key    string
	quota      *wire.Quota
	maxRunning int
	weight     int64
	endpoints  []*endpoint
	// admitted has deleted jobs too, since they still count.
	admitted []*job

	// events are by a published one's id, or by a job's id and sequence.
	events map[string]*event
	// runs are lists of those names, in an order that the feed must keep.
	runs   [][]string
	feed   []wire.Event
	cursor string
}

// machineClock has a time of day that can be set, and timers that only ever run forward.
type machineClock struct {
	*clockwork.FakeClock
	wall atomic.Int64
}

func (c *machineClock) Now() time.Time { return time.Unix(0, c.wall.Load()).UTC() }

func newWorld(t *testing.T, seed uint64, counts map[string]int) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), counts: counts, clock: new(machineClock), replays: map[replay]bool{}}
	w.receiver = newReceiver(t, seed, &w.step)
	contracts := t.TempDir()
	if err := os.WriteFile(filepath.Join(contracts, "short.toml"), []byte(contract), 0o600); err != nil {
		t.Fatal(err)
	}
	w.clock.wall.Store(time.Date(2027, 3, 30, 22, 0, 0, 0, time.UTC).UnixNano())
	w.clock.FakeClock, w.latest = clockwork.NewFakeClockAt(w.clock.Now()), w.clock.Now()
	onClock := func(s *servertest.Server) { s.Clock, s.Skewed = w.clock.FakeClock, w.clock }
	first := servertest.Start(t, onClock, func(s *servertest.Server) {
		c := &s.Config
		c.Contracts, c.Lease, c.JobTimeout, c.JobRuns, c.Retention, c.DisableAfter = contracts, leaseTime, jobTimeout, maxRuns, never, never
		c.JobBackoff = backoff
		several := config.Queue{MaxFiles: new(3)}
		c.Queues = map[string]config.Queue{"default": several, "first": several, "both": {Steps: []string{"first", "default"}}}
		c.Limits.MaxAccountRate = 1e6
		if seed%2 == 0 {
			c.Limits.MaxConnections, c.Limits.MaxDeliveryHeld = 2+int(seed%4), 8<<10
		}
	})
	w.queues = []*queue{newQueue("default"), newQueue("first")}
	w.nodes = []*servertest.Server{first}
	for first.Config.Database != "" && len(w.nodes) <= int(seed%3) {
		w.nodes = append(w.nodes, first.Join(onClock))
	}
	for _, id := range []string{"acme", "globex", "initech"} {
		a := &account{id: id, weight: 1, key: w.admin().Account(id, `{"contract":"short"}`).Key, events: map[string]*event{}}
		w.accounts = append(w.accounts, a)
		w.addEndpoints(a)
	}
	return w
}

func pick[T any](w *world, among ...T) T { return among[w.random.IntN(len(among))] }

// pickRecent favours the end of a list, where the action is, and gives nil if it is empty.
func pickRecent[T any](w *world, among []*T) *T {
	if len(among) == 0 {
		return nil
	}
	return pick(w, among[max(len(among)-pick(w, 2, 6, len(among)), 0):]...)
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

// admin and as call any node.
func (w *world) admin() servertest.Caller { return pick(w, w.nodes...).Caller }

func (w *world) as(key string) servertest.Caller { return w.admin().As(key) }

// all follows a list to its end.
func all[T any](c servertest.Caller, path string) (rows []T) {
	for after := ""; ; {
		page := servertest.Decode[wire.List[T]](c.Do("GET "+path+"limit=200&after="+after, ""))
		if rows, after = append(rows, page.Data...), page.Next; after == "" {
			return rows
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if problem := differs(what, got, want); problem != "" {
		w.t.Fatal(problem)
	}
}

func differs(what string, got, want any) string {
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		return fmt.Sprintf("%s:\n the server has %s\n  the model has %s", what, g, w)
	}
	return ""
}

// await waits until a comparison finds nothing, and shows its last finding if it never does.
func (w *world) await(compare func() string) {
	w.t.Helper()
	var problem string
	defer func() {
		if problem != "" {
			w.t.Log(problem)
		}
	}()
	servertest.Eventually(w.t, "the server to catch up with the model", func() bool { problem = compare(); return problem == "" })
}

// tick is longer than any rest of the background work.
const tick = 11 * time.Second

func (w *world) jump(d time.Duration) {
	w.clock.wall.Add(int64(d))
	if now := w.clock.Now(); now.After(w.latest) {
		w.latest = now
	}
	w.clock.Advance(min(max(d, tick), 2*time.Minute))
}

// drawSpan never lands on the very end of a lease or a key.
func (w *world) drawSpan() time.Duration {
	return tick + time.Duration(w.random.Int64N(int64(pick(w, time.Minute, time.Hour, time.Hour, 3*time.Hour, 40*time.Hour))))
}

func (w *world) jumpAhead() { w.jump(w.drawSpan()) }

func (w *world) jumpBack() {
	for _, r := range w.receipts {
		r.lapsed = r.lapsed || w.clock.Now().After(r.expires)
	}
	w.jump(-w.drawSpan())
}

func (w *world) restart() {
	pick(w, w.nodes...).Restart()
	w.counts["restarts"]++
}

package lane_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// world is a scheduler with a database and receivers in memory, on the virtual clock of a synctest bubble.
type world struct {
	t         *testing.T
	scheduler *lane.Scheduler
	contract  *contract.Contract

	mu        sync.Mutex
	receivers map[store.LaneID]*receiver
	// rows are the deliveries. The one at index i is of the event with the seq i+1.
	rows  []*sender.Message
	reads int
}

// receiver is the endpoint of a lane. Only the test's goroutine changes its settings, and only while all else waits.
type receiver struct {
	w        *world
	lane     store.LaneID
	account  string
	settings lane.Settings
	// An attempt takes so long, and ends as answer says.
	takes  time.Duration
	answer func(seq int64) sender.Result

	got           []int64
	sending, most int
}

func delivered(int64) sender.Result { return sender.Result{Class: sender.Delivered} }

// inWorld runs a test on a scheduler that owns every partition.
func inWorld(t *testing.T, sockets int, test func(*world)) {
	contracts, err := contract.Load("")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, receivers: map[store.LaneID]*receiver{}}
		w.contract, _ = contracts.Get(contract.Default)
		w.scheduler = lane.New(lane.Options{
			Clock: clockwork.NewRealClock(), Log: slog.New(slog.DiscardHandler), Sockets: sockets, Memory: 32 << 20, PartitionsChanged: func() {},
		})
		w.own(true)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { w.scheduler.Run(ctx, w) })
		synctest.Wait()
		test(w)
		stop()
		running.Wait()
	})
}

// own gives the scheduler all partitions or none, and returns how many it has yet to let go of.
func (w *world) own(all bool) int {
	var keep []cluster.Partition
	for p := cluster.Partition(0); all && p < cluster.Partitions; p++ {
		keep = append(keep, p)
	}
	busy, _ := w.scheduler.Own(cluster.Membership{Epoch: 1}, keep, func() (lanes []*store.BusyLane, _ error) {
		for _, r := range w.receivers {
			lanes = append(lanes, &store.BusyLane{Lane: r.lane, Account: r.account})
		}
		return lanes, nil
	})
	return len(busy)
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) receiver() *receiver {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := &receiver{w: w, lane: store.LaneID(len(w.receivers) + 1), account: "a", takes: 10 * time.Millisecond, answer: delivered}
	w.receivers[r.lane] = r
	return r
}

// publish commits a delivery for each subject, and hands them to the scheduler.
func (r *receiver) publish(subjects ...string) {
	var tasks []lane.Task
	r.w.mu.Lock()
	for _, subject := range subjects {
		seq := int64(len(r.w.rows) + 1)
		row := &sender.Message{
			Delivery: store.Delivery{Event: seq, Lane: r.lane, Account: r.account},
			Event:    &store.Event{Subject: subject},
			Contract: r.w.contract,
		}
		row.Delivery.Unfiltered = r.settings.Filter != ""
		r.w.rows = append(r.w.rows, row)
		tasks = append(tasks, r.task(row))
	}
	r.w.mu.Unlock()
	r.w.scheduler.Add(tasks)
	synctest.Wait()
}

func (r *receiver) task(row *sender.Message) lane.Task {
	return lane.Task{Message: *row, To: r, Settings: new(r.settings)}
}

func (r *receiver) Send(m *sender.Message, _ time.Time) sender.Result {
	r.w.mu.Lock()
	r.got = append(r.got, m.Delivery.Event)
	r.sending++
	r.most = max(r.most, r.sending)
	takes := r.takes
	r.w.mu.Unlock()
	time.Sleep(takes)
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	r.sending--
	return r.answer(m.Delivery.Event)
}

func (*receiver) Address() string       { return "" }
func (*receiver) SealedAddress() []byte { return nil }
func (*receiver) String() string        { return "" }

func (w *world) Read(_ context.Context, request lane.ReadRequest) (lane.Contents, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reads++
	r := w.receivers[request.Lane]
	c := lane.Contents{Settings: new(r.settings)}
	if c.Paused() {
		return c, nil
	}
	for _, row := range w.rows {
		due := row.Delivery.Due
		switch {
		case row.Delivery.Lane != r.lane, due == store.Ended, slices.Contains(request.Loaded, row.Delivery.Event):
		case due == store.InLine && len(c.InLine) < request.InLine:
			c.InLine = append(c.InLine, new(r.task(row)))
		case due == store.InLine:
			c.MoreInLine = true
		case request.Retries == 0:
		case due <= request.DueBy && len(c.Retries) < request.Retries:
			c.Retries = append(c.Retries, new(r.task(row)))
		case c.NextRetry == 0 || due < c.NextRetry:
			c.NextRetry = due
		}
	}
	return c, nil
}

// Filter takes a second, and refuses the subject that the filter names.
func (*world) Filter(_ context.Context, t *lane.Task) filter.Result {
	time.Sleep(time.Second)
	if t.Event.Subject == t.Settings.Filter {
		return filter.Result{Verdict: filter.Refused}
	}
	return filter.Result{Verdict: filter.Passed}
}

func (w *world) Record(t *lane.Task) {
	go func() {
		w.mu.Lock()
		row := &w.rows[t.Delivery.Event-1].Delivery
		row.Progress = t.Outcome.Progress
		row.Last = t.Outcome.Attempt
		w.mu.Unlock()
		w.scheduler.Recorded([]*lane.Task{t})
	}()
}

// counts returns the attempts so far, those under way, and the most that have been at once.
func (r *receiver) counts() (attempts, sending, most int) {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return len(r.got), r.sending, r.most
}

func (r *receiver) wantGot(want ...int64) {
	r.w.t.Helper()
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	if !slices.Equal(r.got, want) {
		r.w.t.Errorf("the receiver got %v, want %v", r.got, want)
	}
}

func (w *world) wantStatus(seq int64, want wire.DeliveryStatus) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := w.rows[seq-1].Delivery.Status; got != want {
		w.t.Errorf("delivery %d is %q, want %q", seq, got, want)
	}
}

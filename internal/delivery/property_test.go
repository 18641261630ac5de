package delivery_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/servertest"
	"github.com/ringback-dev/ringback/wire"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the property test's first seed")
	seeds     = flag.Uint64("seeds", 2, "how many seeds the property test tries")
	steps     = flag.Int("steps", 30, "how many steps it takes with each")
)

// A seed fixes the steps, but not how the goroutines interleave.
func TestNothingIsLostRepeatedOrReordered(t *testing.T) {
	t.Parallel()
	quick := "extends = 'standard'\nretry.delays = [" + strings.Repeat("'2ms',", maxRefusals) + "]"
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for name, limit := range map[string]func(*config.Limits){
			"roomy":       func(*config.Limits) {},
			"few sockets": func(l *config.Limits) { l.MaxConnections = 2 },
			"cramped":     func(l *config.Limits) { l.MaxConnections, l.MaxDeliveryHeld = 4, 8<<10 },
		} {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				w := newWorld(start(t, withContract(t, "quick", quick), func(s *servertest.Server) { limit(&s.Config.Limits) }), seed)
				for range *steps {
					w.step()
				}
				w.check()
			})
		}
	}
}

const maxRefusals = 4

// world is an account under random treatment, and what its receiver has seen.
type world struct {
	*fixture
	random    *rand.Rand
	endpoints map[string]wire.Endpoint // by path
	// runs hold the events of each publisher, in the order it sent them.
	runs      [][]string
	feed      []wire.Event
	cursor    string
	published int

	mu       sync.Mutex
	luck     *rand.Rand
	failRate float64
	refusals map[visit]int
	accepted map[visit]bool
}

type visit struct{ path, event string }

func newWorld(f *fixture, seed uint64) *world {
	w := &world{
		fixture: f, random: rand.New(rand.NewPCG(seed, 0)), luck: rand.New(rand.NewPCG(seed, 1)),
		refusals: map[visit]int{}, accepted: map[visit]bool{},
	}
	f.Do("PUT /v1/accounts/acme", `{"contract":"quick"}`).Want(http.StatusOK)
	w.endpoints = map[string]wire.Endpoint{
		"/plain":   f.endpoint("/plain"),
		"/limited": f.endpoint("/limited", `"rate_limit":2000`),
		"/ordered": f.endpoint("/ordered", `"ordered":true`),
	}
	f.receiver.Answer(w.answer)
	return w
}

func (w *world) answer(rw http.ResponseWriter, hook servertest.Webhook) {
	w.mu.Lock()
	defer w.mu.Unlock()
	v := visit{hook.Path, idOf(hook)}
	if w.accepted[v] {
		w.t.Errorf("%v came again after a success", v)
	}
	if w.refusals[v] < maxRefusals && w.luck.Float64() < w.failRate {
		w.refusals[v]++
		rw.WriteHeader([]int{400, 429, 500}[w.luck.IntN(3)])
		return
	}
	w.accepted[v] = true
}

// fail sets the share of requests that the receiver refuses.
func (w *world) fail(rate float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failRate = rate
}

func (w *world) step() {
	e := w.endpoints[[]string{"/plain", "/limited", "/ordered"}[w.random.IntN(3)]]
	switch w.random.IntN(12) {
	case 0:
		w.Restart()
	case 1:
		w.change(e, `"paused":true`)
	case 2, 3:
		w.change(e, `"paused":false`)
	case 4, 5:
		w.fail([]float64{0, 0.1, 0.3, 1}[w.random.IntN(4)])
	default:
		w.publishAtOnce(1 + w.random.IntN(3))
	}
}

// publishAtOnce reads the feed while several publishers write.
func (w *world) publishAtOnce(publishers int) {
	runs := make([][]string, publishers)
	var all sync.WaitGroup
	for i := range runs {
		events := w.draw(1 + w.random.IntN(6))
		if w.random.IntN(2) == 0 {
			all.Go(func() { runs[i] = w.publishBatch(events...) })
			continue
		}
		all.Go(func() {
			for _, e := range events {
				runs[i] = append(runs[i], servertest.Decode[wire.Published](w.Do("POST /v1/events", e)).ID)
			}
		})
	}
	w.readFeed()
	all.Wait()
	w.runs = append(w.runs, runs...)
}

func (w *world) draw(n int) (events []string) {
	for range n {
		data := `"` + strings.Repeat("x", w.random.IntN(2000)) + `"`
		subject := field("subject", []string{"", "a", "b", "c"}[w.random.IntN(4)])
		events = append(events, event("thing.changed", data, subject, field("webhook_url", w.receiver.URL+"/callback")))
	}
	w.published += n
	return events
}

func (w *world) readFeed() {
	for {
		page := get[wire.Feed](w.fixture, "/v1/feed?account=acme&limit=17&after="+w.cursor)
		if w.feed, w.cursor = append(w.feed, page.Data...), page.Next; len(page.Data) == 0 {
			return
		}
	}
}

func (w *world) check() {
	w.fail(0.1) // an outage has to end, or the lanes rest ever longer
	for _, e := range w.endpoints {
		if get[wire.Endpoint](w.fixture, "/v1/endpoints/"+e.ID).Paused {
			w.change(e, `"paused":false`)
		}
	}
	paths := []string{"/plain", "/limited", "/ordered", "/callback"}
	for done := 0; done < w.published*len(paths); {
		servertest.Eventually(w.t, fmt.Sprintf("more than %d of %d deliveries", done, w.published*len(paths)), func() bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			before := done
			done = len(w.accepted)
			return done > before
		})
	}
	w.Restart()
	equal(w.t, "unfinished deliveries", len(w.deliveries("status=pending"))+len(w.deliveries("status=retrying")), 0)

	w.readFeed()
	var order []string
	bySubject := map[string][]string{}
	for _, e := range w.feed {
		order, bySubject[e.Subject] = append(order, e.ID), append(bySubject[e.Subject], e.ID)
	}
	delete(bySubject, "")
	sameSet(w.t, "the feed", order, slices.Concat(w.runs...))
	for _, run := range w.runs {
		sameOrder(w.t, "a publisher's events in the feed", firstsOf(order, run), run)
	}
	sameOrder(w.t, "the ordered endpoint", slices.Compact(w.received("/ordered")), order)
	for _, path := range paths {
		for subject, events := range bySubject {
			sameOrder(w.t, path+" subject "+subject, firstsOf(w.received(path), events), events)
		}
	}
}

// firstsOf returns the first occurrence of each wanted id, in the order of all.
func firstsOf(all, wanted []string) (firsts []string) {
	open := map[string]bool{}
	for _, id := range wanted {
		open[id] = true
	}
	for _, id := range all {
		if open[id] {
			open[id], firsts = false, append(firsts, id)
		}
	}
	return firsts
}

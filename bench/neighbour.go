package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	pacing "golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/wire"
)

const (
	// A healthy account's submits, and its publishes, come at this rate each.
	healthyPerSecond = 200
	healthySeconds   = 10
	warmUp           = 2 * time.Second
)

// neighbour measures a healthy account beside each bad one, and beside an honest one that costs the server as much CPU.
func (b *bench) neighbour() {
	for _, bad := range b.badNeighbours() {
		if *only != "" && bad.id != *only {
			continue
		}
		var runs []neighbourRound
		for range *rounds {
			runs = append(runs, b.neighbourRound(bad))
		}
		reportNeighbour(bad.name, runs)
	}
}

// neighbourRound is one run beside a bad account, and one beside its honest match.
type neighbourRound struct {
	bad, honest health
	// answers says what the bad account got.
	answers string
}

// health is what a healthy account saw, and what the server used meanwhile.
type health struct {
	// p99 is that of a submit, a publish and a delivery.
	p99           [3]time.Duration
	cores, memory float64
}

func (b *bench) neighbourRound(bad badNeighbour) (r neighbourRound) {
	r.bad = b.beside(bad.id, bad.flags, func(s *server) func() {
		c := newCrowd(s)
		bad.start(c)
		return func() { r.answers = c.stop() }
	})
	r.honest = b.beside("", bad.flags, func(s *server) func() { return b.startHonest(s, r.bad.cores) })
	return r
}

// beside measures the account a0 on a new server, while a neighbour is at work there.
func (b *bench) beside(name string, flags []string, startNeighbour func(*server) (stop func())) (h health) {
	s := b.start(flags...)
	defer s.close()
	s.addAccounts("a", 1, b.receiver.url+"/0")
	submit := request{route: "POST /v1/jobs", key: s.keyOf("a0")}
	b.receiver.expect(0, 1, byPath)
	defer startNeighbour(s)()
	time.Sleep(warmUp)

	n := scaled(healthySeconds * healthyPerSecond)
	began := time.Now()
	cpu := s.cpu()
	var submits []time.Duration
	var submitting errgroup.Group
	submitting.Go(func() (err error) {
		submits, err = pacedCalls(s, submit, n)
		return err
	})
	published := b.publish(s, load{name: name, events: n, accounts: 1, publishers: 8, perSecond: healthyPerSecond})
	check(submitting.Wait())
	h.p99 = [...]time.Duration{quantile(submits, 0.99), quantile(published.answers, 0.99), quantile(published.lags, 0.99)}
	h.cores = ratio(s.cpu()-cpu, time.Since(began))
	h.memory = s.memory("VmHWM")
	return h
}

// pacedCalls returns the time from when each of n requests was due until it was answered.
func pacedCalls(s *server, r request, n int) (took []time.Duration, err error) {
	took = make([]time.Duration, n)
	pace := load{perSecond: healthyPerSecond}
	began := time.Now()
	err = attempt(func() {
		parallel(s, 8, n, func() func(*conn, int) error {
			return func(c *conn, i int) error {
				due := pace.awaitTurn(began, i)
				_, err := c.do(r, []byte("{}"))
				took[i] = time.Since(due)
				return err
			}
		})
	})
	return took, err
}

// startHonest has an account sent events of 1 KiB, at whatever rate makes the server use so many cores in all.
func (b *bench) startHonest(s *server, cores float64) (stop func()) {
	const slowest, fastest, adjustEvery = 10, 50_000, 250 * time.Millisecond
	s.addAccounts("honest", 1, b.receiver.url+"/0")
	event := load{prefix: "honest", accounts: 1, unawaited: true}.appendBody(nil, 0, 1, prose(1000))
	limiter := pacing.NewLimiter(pacing.Limit(max(cores*5000, slowest)), 8)
	c := newCrowd(s)
	var sent atomic.Int64
	c.repeat(64, 0, func(caller *caller) {
		if limiter.Wait(c.ctx) == nil {
			caller.ask(jsonRequest("POST /v1/events"), event)
			sent.Add(1)
		}
	})
	var adjusting sync.WaitGroup
	adjusting.Go(func() {
		for c.ctx.Err() == nil {
			before := s.cpu()
			time.Sleep(adjustEvery)
			used := max(ratio(s.cpu()-before, adjustEvery), 0.01)
			achieved := float64(sent.Swap(0)) / adjustEvery.Seconds()
			limiter.SetLimit(pacing.Limit(min(max(achieved*min(cores/used, 2), slowest), fastest)))
		}
	})
	return func() {
		c.stop()
		adjusting.Wait()
	}
}

// reportNeighbour shows the median round of each figure, and the highest memory of any.
func reportNeighbour(name string, runs []neighbourRound) {
	last := runs[len(runs)-1]
	memory := 0.0
	for _, r := range runs {
		memory = max(memory, r.bad.memory)
	}
	row(name, memory, atMost(400, mib), fmt.Sprintf("%.2f cores against %.2f; it got %s", last.bad.cores, last.honest.cores, last.answers))
	for i, what := range []string{"a submit", "a publish", "a delivery"} {
		of := func(r neighbourRound) float64 { return ratio(r.bad.p99[i], r.honest.p99[i]) }
		slices.SortFunc(runs, func(a, b neighbourRound) int { return cmp.Compare(of(a), of(b)) })
		median := runs[(len(runs)-1)/2]
		row("  p99 of "+what, of(median), atMost(3, times), fmt.Sprintf("%s against %s; rounds %s to %s",
			millis(median.bad.p99[i]), millis(median.honest.p99[i]), times(of(runs[0])), times(of(runs[len(runs)-1]))))
	}
}

func (s *server) keyOf(account string) string {
	return must(s.api.CreateKey(ctx, wire.NewKey{Account: account})).Key
}

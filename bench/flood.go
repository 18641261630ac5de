package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// flood measures an account's submits beside callers who ask again as soon as they are answered, even with 429.
func (b *bench) flood() {
	s := b.start()
	defer s.close()
	s.addAccounts("a", 2)
	quiet := must(dial(s.addr))
	submit := request{route: "POST /v1/jobs", key: s.keyOf("a0")}
	defer quiet.Close()
	measure := func() (all []time.Duration) {
		for range scaled(2000) {
			time.Sleep(2 * time.Millisecond)
			all = append(all, timed(func() { must(quiet.do(submit, []byte("{}"))) }))
		}
		return all
	}
	for _, f := range []struct{ name, key string }{{"wrong keys", "rb_a-key-that-nobody-has"}, {"another's flood", s.keyOf("a1")}} {
		alone := measure()
		stop := startFlood(s, request{route: submit.route, key: f.key})
		beside := measure()
		passed, limited := stop()
		detail := func(q float64) string { return millis(quantile(beside, q)) + " against " + millis(quantile(alone, q)) }
		row("Submit beside "+f.name+", of alone", ratio(quantile(beside, 0.5), quantile(alone, 0.5)), atMost(2, times),
			fmt.Sprintf("%s; of the flood %s passed the limit and %s got 429", detail(0.5), rate(passed), rate(limited)))
		note("  p99", times(ratio(quantile(beside, 0.99), quantile(alone, 0.99))), detail(0.99))
	}
}

// startFlood returns once the limit has begun to bite. stop returns how many requests a second have passed it since, and how many not.
func startFlood(s *server, r request) (stop func() (passed, limited float64)) {
	var conns []*conn
	var callers sync.WaitGroup
	var passed, limited atomic.Int64
	for range 256 {
		c := must(dial(s.addr))
		conns = append(conns, c)
		callers.Go(func() {
			ask := append(r.appendHead(nil, 2), "{}"...)
			for {
				if _, err := c.Write(ask); err != nil || c.answer.read(c.reader) != nil {
					return
				}
				if number(c.answer.head, " ") == 429 {
					limited.Add(1)
				} else {
					passed.Add(1)
				}
			}
		})
	}
	deadline := time.Now().Add(20 * time.Second)
	for limited.Load() == 0 && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	passed.Store(0)
	limited.Store(0)
	began := time.Now()
	return func() (float64, float64) {
		took := time.Since(began).Seconds()
		for _, c := range conns {
			_ = c.Close()
		}
		callers.Wait()
		return float64(passed.Load()) / took, float64(limited.Load()) / took
	}
}

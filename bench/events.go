package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const fullLoad = 200_000

func (b *bench) relay() result { return b.measure(b.startRelay(), load{events: scaled(fullLoad)}) }

func (b *bench) firstRow() result {
	return b.measure(b.startWithAccounts(), load{events: scaled(fullLoad)})
}

// measure is one load on a server that has no further use.
func (b *bench) measure(s *server, l load) result {
	defer s.close()
	return b.publish(s, l)
}

// startWithAccounts runs a server with the usual ten accounts, which have an endpoint each.
func (b *bench) startWithAccounts() *server {
	s := b.start()
	s.addAccounts("a", 10, b.receiver.url+"/0")
	return s
}

func (b *bench) single() {
	c := compare(b.relay, func() result { return b.measure(b.startWithAccounts(), load{name: "single", events: scaled(fullLoad)}) })
	note("The relay, which stores nothing", "", c.yardstick.String())
	c.row("One event a request, of the relay", 0.6)
	row("  memory at its peak", c.memory, atMost(120, mib), "")
}

func (b *bench) batches() {
	c := compare(b.relay, func() result {
		return b.measure(b.startWithAccounts(), load{name: "batch", events: scaled(2 * fullLoad), batch: 100, publishers: 16})
	})
	c.row("Batches of 100, of the relay", 0.85)
	row("  memory at its peak", c.memory, atMost(120, mib), "")
}

func (b *bench) latency() {
	// Long enough for the hanging requests to time out and be tried again.
	steady := load{events: scaled(500 * 22), perSecond: 500, publishers: 32}
	p99 := func(name string, s *server) (time.Duration, string) {
		steady.name = name
		r := b.measure(s, steady)
		return quantile(r.lags, 0.99), fmt.Sprintf("p99 %s, p50 %s, %s", millis(quantile(r.lags, 0.99)), millis(quantile(r.lags, 0.5)), mib(r.memory))
	}
	relay, detail := p99("", b.startRelay())
	note("The relay at 500 events/s", "", detail)
	alone, detail := p99("latency", b.startWithAccounts())
	row("p99 at 500 events/s, of the relay's", ratio(alone, relay), atMost(10, times), detail)
	for _, hanging := range []int{100, 5000} {
		s := b.startWithAccounts()
		s.addAccounts("hang", scaled(hanging), b.receiver.url+"/hang")
		b.publish(s, load{events: 20 * scaled(hanging), prefix: "hang", accounts: scaled(hanging), batch: 100, publishers: 4, unawaited: true})
		beside, detail := p99(fmt.Sprint("hanging", hanging), s)
		row(fmt.Sprintf("  beside %d hanging endpoints, of alone", hanging), ratio(beside, alone), atMost(2, times), detail)
	}
}

func (b *bench) slowReceiver() {
	s := b.start()
	defer s.close()
	s.addAccounts("a", 1, b.receiver.url+"/slow")
	row("One endpoint that answers in 100 ms", b.publish(s, load{events: scaled(25_000), accounts: 1}).perSecond, atLeast(2000, rate), "")
}

// likeFirstRow measures a load against the first row.
func (b *bench) likeFirstRow(work string, l load, start func() *server) {
	compare(b.firstRow, func() result { return b.measure(start(), l) }).row(work+", of the first row", 0.7)
}

func (b *bench) https() {
	b.likeFirstRow("HTTPS receivers", load{name: "https", events: scaled(fullLoad)}, func() *server {
		root := filepath.Join(b.dir, "root.pem")
		check(os.WriteFile(root, b.receiver.root, 0o600))
		s := b.start("--ca-file", root)
		s.addAccounts("a", 10, b.receiver.tlsURL+"/0")
		return s
	})
}

func (b *bench) manyEndpoints() {
	n := scaled(10_000)
	b.likeFirstRow("10,000 endpoints", load{name: "endpoints", events: scaled(fullLoad), accounts: n}, func() *server {
		s := b.start()
		s.addAccounts("a", n, b.receiver.url+"/0")
		return s
	})
}

func (b *bench) fanOut() {
	const n = 100
	b.likeFirstRow("One event to 100 endpoints", load{name: "fanout", events: scaled(fullLoad / n), accounts: 1, copies: n}, func() *server {
		var urls []string
		for i := range n {
			urls = append(urls, b.receiver.url+"/"+strconv.Itoa(i))
		}
		s := b.start()
		s.addAccounts("a", 1, urls...)
		return s
	})
}

func (b *bench) largeEvents() {
	c := compare(b.firstRow, func() result {
		return b.measure(b.startWithAccounts(), load{name: "large", events: scaled(15_000), size: 100 << 10})
	})
	row("100 KiB events, time of the first row's", 1/c.ratio(), atMost(15, times), c.String())
}

// backlog leaves a million deliveries waiting for receivers that hang, and then crashes the server.
func (b *bench) backlog() {
	s := b.start()
	defer s.close()
	s.addAccounts("a", 10, b.receiver.url+"/hang")
	b.publish(s, load{events: scaled(1_000_000), batch: 100, publishers: 16, unawaited: true})
	peak := s.memory("VmHWM")
	s.kill()
	ready := timed(func() { s.resume() })
	time.Sleep(time.Duration(scaled(2000)) * time.Millisecond)
	row("Memory with 1,000,000 deliveries waiting", max(peak, s.memory("VmHWM")), atMost(150, mib), mib(s.memory("VmRSS"))+" after a restart")
	row("  ready after kill -9 and a start", ready.Seconds(), atMost(2, seconds), "")
}

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// load is events to publish. A zero field is as in the first row.
type load struct {
	// name is the profile's, if one is wanted.
	name   string
	events int
	// size is the bytes of an event's data.
	size int
	// The events go in turn to the accounts prefix0, prefix1 and so on.
	prefix   string
	accounts int
	// copies is the endpoints of each account.
	copies     int
	publishers int
	batch      int
	// perSecond paces the publishers, who otherwise go as fast as they are answered.
	perSecond int
	// unawaited events are only published.
	unawaited bool
}

type result struct {
	perSecond float64
	// cpu is the server's, per delivery.
	cpu time.Duration
	// memory is the server's peak.
	memory float64
	// lags run from when each event was due to be published until it arrived.
	lags []time.Duration
	// answers run from the same moment until the publisher was answered.
	answers []time.Duration
}

func (r result) String() string {
	return fmt.Sprintf("%s, %.0f µs of CPU each, %s", rate(r.perSecond), r.cpu.Seconds()*1e6, mib(r.memory))
}

// prose is text with no pattern that a store could take advantage of.
func prose(n int) []byte {
	const letters = "abcdefghijklmnopqrstuvwxyz    .,"
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[rand.IntN(len(letters))]
	}
	return text
}

func (b *bench) publish(s *server, l load) (r result) {
	l.size = cmp.Or(l.size, 1024)
	l.prefix = cmp.Or(l.prefix, "a")
	l.accounts = cmp.Or(l.accounts, 10)
	l.copies = cmp.Or(l.copies, 1)
	l.publishers = cmp.Or(l.publishers, 256)
	l.batch = cmp.Or(l.batch, 1)
	duration := profileSeconds
	if l.perSecond > 0 {
		duration = l.events/l.perSecond + 1
	}
	defer s.profile(l.name, duration)()
	var t *tally
	if !l.unawaited {
		t = b.receiver.expect(l.events, l.copies, byPath)
	}
	began := time.Now()
	text := prose(l.size - len(`{"mark":100000,"text":""}`))
	sent := make([]time.Time, l.events)
	cpu := s.cpu()
	if l.perSecond > 0 {
		r.answers = make([]time.Duration, l.events)
	}
	req := jsonRequest("POST /v1/events")
	if l.batch > 1 {
		req.route += "/batch"
	}
	parallel(s, l.publishers, (l.events+l.batch-1)/l.batch, func() func(*conn, int) error {
		var body []byte
		return func(c *conn, n int) error {
			first := n * l.batch
			body = l.appendBody(body[:0], first, min(first+l.batch, l.events), text)
			sent[first] = l.awaitTurn(began, first)
			_, err := c.do(req, body)
			if l.perSecond > 0 {
				r.answers[first] = time.Since(sent[first])
			}
			return err
		}
	})
	if l.unawaited {
		return r
	}
	r.perSecond = t.wait(!s.relay)
	r.cpu = (s.cpu() - cpu) / time.Duration(len(t.arrived))
	r.memory = s.memory("VmHWM")
	for i := 0; l.perSecond > 0 && i < l.events; i++ {
		r.lags = append(r.lags, time.Duration(t.arrived[i].Load())-sent[i].Sub(t.began))
	}
	return r
}

// awaitTurn returns when an event's lag starts. A publisher that is still waiting for
// the server when the turn comes counts that wait; one that oversleeps does not.
func (l load) awaitTurn(began time.Time, event int) time.Time {
	if l.perSecond == 0 {
		return time.Time{}
	}
	due := began.Add(time.Duration(event) * time.Second / time.Duration(l.perSecond))
	if time.Now().After(due) {
		return due
	}
	time.Sleep(time.Until(due))
	return time.Now()
}

// appendBody writes the events from first to before end. Even accounts get one type, and odd ones another.
func (l load) appendBody(b []byte, first, end int, text []byte) []byte {
	if l.batch > 1 {
		b = append(b, `{"events":[`...)
	}
	for i := first; i < end; i++ {
		account := int64(i % l.accounts)
		mark := int64(i + 1)
		if l.unawaited {
			mark = 0
		}
		b = strconv.AppendInt(append(append(b, `{"account":"`...), l.prefix...), account, 10)
		b = strconv.AppendInt(append(b, `","type":"bench.kind`...), account%2, 10)
		b = strconv.AppendInt(append(b, `","data":{"mark":`...), mark, 10)
		b = append(append(append(b, `,"text":"`...), text...), `"}},`...)
	}
	b = b[:len(b)-1]
	if l.batch > 1 {
		b = append(b, "]}"...)
	}
	return b
}

// parallel shares the numbers below n among connections, each with a function of its own from start.
func parallel(s *server, connections, n int, start func() func(*conn, int) error) {
	var next atomic.Int64
	var g errgroup.Group
	nodes := s.nodes()
	for i := range connections {
		g.Go(func() error {
			c, err := dial(nodes[i%len(nodes)].addr)
			if err != nil {
				return err
			}
			defer c.Close()
			do := start()
			for err == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				err = do(c, i)
			}
			return err
		})
	}
	check(g.Wait())
}

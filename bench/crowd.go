package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

// crowd is callers who go on asking whatever they are answered, and dial again when they are cut off.
type crowd struct {
	*server
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// statuses counts the answers. 0 is a connection that ended without one.
	statuses map[int]int
}

func newCrowd(s *server) *crowd {
	c := &crowd{server: s, statuses: map[int]int{}}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

// caller is one connection of a crowd.
type caller struct {
	*conn
	crowd *crowd
	// round counts the calls of its function.
	round  int
	broken bool
}

// repeat has each of so many connections call f, with a pause after each call, until the crowd stops.
func (c *crowd) repeat(connections int, pause time.Duration, f func(*caller)) {
	for range connections {
		c.running.Go(func() {
			for round := 0; c.ctx.Err() == nil; {
				round = c.connect(round, pause, f)
			}
		})
	}
}

// connect goes on until its connection breaks, and returns the next round.
func (c *crowd) connect(round int, pause time.Duration, f func(*caller)) int {
	conn, err := dial(c.addr)
	if err != nil {
		c.sleep(time.Second)
		return round
	}
	defer conn.Close()
	defer context.AfterFunc(c.ctx, func() { _ = conn.Close() })()
	one := &caller{conn: conn, crowd: c, round: round}
	for !one.broken && c.ctx.Err() == nil {
		f(one)
		one.round++
		c.sleep(pause)
	}
	return one.round
}

func (c *crowd) sleep(d time.Duration) {
	if d == 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-c.ctx.Done():
	}
}

// ask sends a body that comes in pieces, all of it even after a refusal, and counts the answer.
// One that never ends, as a stream's, is read until the crowd stops.
func (c *caller) ask(r request, pieces ...[]byte) {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	out := append(net.Buffers{r.appendHead(nil, length)}, pieces...)
	written := make(chan error, 1)
	go func() {
		_, err := out.WriteTo(c.Conn)
		written <- err
	}()
	if c.answer.read(c.reader) != nil {
		c.crowd.count(0)
		c.broken = true
		return
	}
	c.crowd.count(number(c.answer.head, " "))
	c.broken = <-written != nil || bytes.Contains(c.answer.head, []byte("Connection: close"))
	if bytes.Contains(c.answer.head, []byte("Transfer-Encoding: chunked")) {
		_, _ = io.Copy(io.Discard, c.reader)
		c.broken = true
	}
}

func (c *crowd) count(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.statuses[status]++
	}
}

// stop returns a summary of the answers.
func (c *crowd) stop() string {
	c.cancel()
	c.running.Wait()
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(c.statuses)) {
		label := fmt.Sprint(status)
		if status == 0 {
			label = "cut off"
		}
		counts = append(counts, fmt.Sprintf("%d × %s", c.statuses[status], label))
	}
	return cmp.Or(strings.Join(counts, ", "), "no answer")
}

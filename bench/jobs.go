package main

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

func submitJobs(s *server, n int) {
	parallel(s, 64, n, func() func(*conn, int) error {
		var body []byte
		return func(c *conn, i int) error {
			body = fmt.Appendf(body[:0], `{"account":"a%d","input":{"mark":%d}}`, i%10, i+1)
			_, err := c.do(jsonRequest("POST /v1/jobs"), body)
			return err
		}
	})
}

func (b *bench) jsonJobs() {
	compare(b.relay, b.workJSONJobs).row("JSON jobs, of the relay's events", 0.15)
}

func (b *bench) workJSONJobs() result {
	s := b.startWithAccounts()
	defer s.close()
	defer s.profile("jobs", profileSeconds)()
	n := scaled(40_000)
	t := b.receiver.expect(n, 3, func(m *message) int { return number(m.body, `"sequence":`) - 1 })
	var workers sync.WaitGroup
	defer workers.Wait()
	for range 64 {
		c := must(dial(s.addr))
		defer c.Close()
		workers.Go(func() { work(c) })
	}
	submitJobs(s, n)
	return result{perSecond: t.wait(true) / 3, cpu: s.cpu() / time.Duration(n), memory: s.memory("VmHWM")}
}

// work claims one job at a time and ends it, until its connection is closed.
func work(c *conn) {
	claim := jsonRequest("POST /v1/queues/default/claim")
	claim.headers += "Prefer: wait=30\r\n"
	for {
		claims, err := c.do(claim, nil)
		if lease := between(claims, `"lease":"`, '"'); len(lease) > 0 {
			_, err = c.do(request{route: "POST /v1/lease/succeed", key: string(lease)}, []byte(`{"result":{"pages":1}}`))
		}
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				fmt.Println("a worker stopped:", err)
			}
			return
		}
	}
}

// awaitSucceeded waits until the ledger has n jobs, and fails if the queue runs dry before.
func awaitSucceeded(s *server, n int) {
	for {
		if q := must(client.Collect(s.api.Queues(ctx)))[0]; q.Queued+q.Running == 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	var succeeded int64
	for _, u := range must(client.Collect(s.api.Usage(ctx, wire.UsageFilter{}))) {
		succeeded += u.Jobs
	}
	if succeeded != int64(n) {
		failf("%d jobs of %d succeeded", succeeded, n)
	}
}

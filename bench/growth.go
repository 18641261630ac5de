package main

import (
	"fmt"
	"time"
)

// proportional allows ten times the cost for ten times the size, and a half again for noise. A square would be a hundred.
const proportional = 15

// growth makes the same number of requests at a usual size and at ten times that, one at a time.
func (b *bench) growth() {
	requests := scaled(200)
	events := func(s *server, l load) {
		l.accounts = 1
		l.publishers = 1
		b.publish(s, l)
	}
	for _, g := range []struct {
		name  string
		usual int
		// run does the work on a server with the account a0, which has as many endpoints as the size says, or else one.
		run       func(s *server, size int)
		endpoints bool
	}{
		{name: "An event of 1,000 KiB, of 100 KiB", usual: 100 << 10, run: func(s *server, size int) { events(s, load{events: requests, size: size}) }},
		{name: "A batch of 1,000 events, of 100", usual: 100, run: func(s *server, size int) { events(s, load{events: requests * size, batch: size}) }},
		{name: "100 endpoints, of 10", usual: 10, endpoints: true, run: func(s *server, size int) { events(s, load{events: 5 * requests, copies: size}) }},
		{name: "1,000 files in a request, of 100", usual: 100, run: func(s *server, size int) {
			b.receiver.expect(0, 1, byPath)
			c := must(dial(s.addr))
			defer c.Close()
			for n := range max(requests/10, 1) {
				upload := request{"POST /api/v1/upload-service/pdf/upload?account=a0", adminKey, formHeader}
				must(c.do(upload, form("files", size, fmt.Appendf(nil, "%%PDF-%d %s", n, prose(4<<10)))))
			}
		}},
	} {
		measure := func(size int) (took time.Duration, memory float64) {
			s := b.start()
			defer s.close()
			urls := []string{b.receiver.url + "/0"}
			for i := 1; g.endpoints && i < size; i++ {
				urls = append(urls, fmt.Sprint(b.receiver.url, "/", i))
			}
			s.addAccounts("a", 1, urls...)
			idle := s.memory("VmHWM")
			return timed(func() { g.run(s, size) }), s.memory("VmHWM") - idle
		}
		took, memory := measure(g.usual)
		tookMore, moreMemory := measure(10 * g.usual)
		row(g.name, ratio(tookMore, took), atMost(proportional, times), seconds(tookMore.Seconds())+" against "+seconds(took.Seconds()))
		row("  memory above an idle server's", moreMemory/memory, atMost(proportional, times), mib(moreMemory)+" against "+mib(memory))
	}
}

const formHeader = "Content-Type: multipart/form-data; boundary=0\r\n"

// form returns a body of n files that differ in their last bytes.
func form(field string, n int, content []byte) (body []byte) {
	for i := range n {
		body = fmt.Appendf(body, "--0\r\nContent-Disposition: form-data; name=%s; filename=a.pdf\r\n\r\n%s%d\r\n", field, content, i)
	}
	return append(body, "--0--"...)
}

package main

import (
	"fmt"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// history measures a store of five million deliveries against one of ten thousand.
func (b *bench) history() {
	small := b.startWithAccounts()
	defer small.close()
	smallPages := b.fill(small, func() { b.publish(small, load{events: 10_000}) })

	// The oldest events come at the first row's pace, so that they later expire at that pace.
	steady := load{name: "history", events: scaled(500_000)}
	large := b.startWithAccounts()
	defer large.close()
	began := time.Now()
	largePages := b.fill(large, func() {
		b.publish(large, load{events: 2 * steady.events})
		for range 8 {
			b.publish(large, load{events: scaled(500_000), batch: 100, publishers: 16})
		}
	})

	worst := 0.0
	detail := ""
	for i, p := range largePages {
		inSmall := smallPages[i].time(small)
		inLarge := p.time(large)
		note("    a page by "+p.name, times(ratio(inLarge, inSmall)), millis(inLarge)+" against "+millis(inSmall))
		if r := ratio(inLarge, inSmall); r > worst {
			worst = r
			detail = "by " + p.name
		}
	}
	row("The worst page of 5,000,000, of a small log's", worst, atMost(5, times), detail)

	large.stop()
	first := b.firstRow().perSecond
	retention := time.Since(began)
	large.resume("--retention", retention.String())
	r := b.publish(large, steady)
	// The feed starts at the oldest event that is left.
	behind := time.Since(must(large.api.Feed(ctx, wire.AccountFilter{Account: "a1"})).Data[0].Timestamp.Time) - retention
	row("5,000,000 stored and expiring, of the first row", r.perSecond/first, atLeast(0.8, percent), r.String()+"; against "+rate(first))
	row("  retention is behind by", behind.Seconds(), atMost(2, seconds), "")
}

// page is a query of the delivery log.
type page struct{ name, query string }

func (p page) time(s *server) time.Duration {
	c := must(dial(s.addr))
	defer c.Close()
	return quantile(timeEach(21, func() { must(c.do(jsonRequest("GET /v1/deliveries?"+p.query), nil)) }), 0.5)
}

// fill buries a few rare deliveries under the many that bulk makes, and returns the pages that look for either.
func (b *bench) fill(s *server, bulk func()) []page {
	b.receiver.expect(0, 1, byPath)
	s.addAccounts("rare", 1, b.receiver.url+"/0")
	var event wire.Published
	for range 60 {
		event = must(s.api.Publish(ctx, wire.NewEvent{Account: "rare0", Type: "bench.rare", Data: []byte("{}")}))
		must(s.api.Publish(ctx, wire.NewEvent{
			Account: "a0", Type: "bench.refused", Data: []byte("{}"), WebhookURL: b.receiver.url + "/refuse",
		}))
	}
	job := must(s.api.Submit(ctx, wire.NewJob{Account: "a0"}))
	early := wire.At(time.Now())
	bulk()
	middle := wire.At(early.Add(time.Since(early.Time) / 2))
	endpointOf := func(account string) string {
		return must(client.Collect(s.api.Endpoints(ctx, wire.AccountFilter{Account: account})))[0].ID
	}
	c := must(dial(s.addr))
	defer c.Close()
	cursor := between(must(c.do(jsonRequest("GET /v1/deliveries?until="+middle.String()), nil)), `"next":"`, '"')
	return []page{
		{"no filter", ""},
		{"a cursor half way", fmt.Sprintf("after=%s", cursor)},
		{"time", "until=" + early.String()},
		{"a busy account", "account=a3"},
		{"a rare account", "account=rare0"},
		{"a busy endpoint", "endpoint=" + endpointOf("a3")},
		{"a rare endpoint", "endpoint=" + endpointOf("rare0")},
		{"a common type", "type=bench.kind1"},
		{"a rare type", "type=bench.rare"},
		{"event", "event=" + event.ID},
		{"job", "job=" + job.ID},
		{"succeeded", "status=succeeded"},
		{"abandoned", "status=abandoned"},
		{"pending", "status=pending"},
		{"account and status", "account=a0&status=abandoned"},
		{"account and a rare type", "account=a0&type=bench.refused"},
		{"account and a type it never has", "account=a0&type=bench.kind1"},
		{"endpoint and a type it never has", "endpoint=" + endpointOf("a0") + "&type=bench.kind1"},
		{"endpoint and another's account", "endpoint=" + endpointOf("a0") + "&account=a1"},
	}
}

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// badNeighbour is a load that one account, bad0, could once stall the others with.
type badNeighbour struct {
	id, name string
	flags    []string
	start    func(*crowd)
}

func (b *bench) badNeighbours() []badNeighbour {
	contracts := filepath.Join(b.dir, "contracts")
	check(os.MkdirAll(contracts, 0o700))
	check(os.WriteFile(filepath.Join(contracts, "once.toml"), []byte("extends = 'standard'\nretry.delays = []\n"), 0o600))
	largeData := []string{"--max-data-size", "8MiB"}
	return []badNeighbour{
		{"pattern", "A slow pattern on jobs of 3 MB", largeData, func(c *crowd) { b.slowPattern(c, 3_000_000, "job.*") }},
		{"claims", "The same on claims of 6 MB", largeData, func(c *crowd) { b.slowPattern(c, 6_000_000, "job.running") }},
		{"compile", "150 filters that are costly to compile", nil, b.costlyCompiles},
		{"filters", "Ordinary filters on large events", nil, b.largeFilters},
		{"alerts", "Answers that spoil their alerts", []string{"--contracts", contracts}, b.spoiledAlerts},
		{"leases", "Outputs under forged leases", nil, forgedLeases},
		{"names", "Uploads of 400 files with 9 MB names", nil, longNames},
		{"streams", "4,000 streams of a job of 1 MiB", nil, func(c *crowd) { followLargeJob(c, "/stream") }},
		{"polls", "4,000 long polls of it", nil, func(c *crowd) { followLargeJob(c, "") }},
		{"quota", "Uploads with a quota of 0", nil, refusedUploads},
		{"lists", "160 lists of a rare type at once", nil, b.rareLists},
		{"fetches", "160 accounts with dripping URLs", nil, b.drippingURLs},
		{"keys", "The operator's idempotency keys", nil, sameKeys},
	}
}

// addBad makes the account, and returns its request for a route.
func addBad(c *crowd) func(route string) request {
	c.addAccounts("bad", 1)
	key := c.keyOf("bad0")
	return func(route string) request { return request{route: route, key: key} }
}

func (c *crowd) addBadEndpoint(change wire.EndpointChange) wire.Endpoint {
	return must(c.api.CreateEndpoint(ctx, wire.NewEndpoint{Account: "bad0", EndpointChange: change}))
}

func textJob(size int) []byte {
	return fmt.Appendf(nil, `{"queue":"bad","input":{"text":"%s"}}`, strings.Repeat("a", size))
}

// addBadQueue keeps the account's jobs apart from the healthy one's, which nobody claims.
func (c *crowd) addBadQueue() { must(c.api.Claim(ctx, "bad", 1, 0)) }

// slowPattern keeps a filter running to its limit all the time, by sending jobs a little faster than that ends.
func (b *bench) slowPattern(c *crowd, size int, types string) {
	as := addBad(c)
	c.addBadQueue()
	c.addBadEndpoint(wire.EndpointChange{
		URL: wire.Set(b.receiver.url + "/0"), Types: wire.Set([]string{types}), Filter: wire.Set(`data.input.text.matches("[a-z]{1000}!")`),
	})
	job := textJob(size)
	c.repeat(1, 8*time.Second, func(one *caller) {
		one.ask(as("POST /v1/jobs"), job)
		one.ask(jsonRequest("POST /v1/queues/bad/claim"))
	})
}

// costlyCompiles offers filters that are too large, beside the largest that are taken, and keeps changing those between jobs.
func (b *bench) costlyCompiles(c *crowd) {
	as := addBad(c)
	filter := func(repeats, n int) string {
		return fmt.Sprintf(`data.input.text.matches("%s%d")`, strings.Repeat(".{1000}", repeats), n)
	}
	var endpoints []wire.Endpoint
	for n := range 99 {
		endpoints = append(endpoints, c.addBadEndpoint(wire.EndpointChange{URL: wire.Set(b.receiver.url + "/0"), Filter: wire.Set(filter(largestRepeats, n))}))
	}
	c.repeat(150, 0, func(one *caller) {
		one.ask(as("POST /v1/endpoints"), fmt.Appendf(nil, `{"url":"%s/0","filter":%q}`, b.receiver.url, filter(570, one.round)))
	})
	c.repeat(1, 0, func(one *caller) {
		one.ask(as("PATCH /v1/endpoints/"+endpoints[one.round%99].ID), fmt.Appendf(nil, `{"filter":%q}`, filter(largestRepeats, 100+one.round)))
		one.ask(as("POST /v1/jobs"), []byte(`{"input":{"text":"a"}}`))
	})
}

// largestRepeats is how many times .{1000} fits in a filter.
const largestRepeats = 9

func (b *bench) largeFilters(c *crowd) {
	addBad(c)
	for _, filter := range []string{"data.items.exists(n, n == 7)", `data.text.matches("(?i)urgent|overdue|final notice")`} {
		c.addBadEndpoint(wire.EndpointChange{URL: wire.Set(b.receiver.url + "/0"), Filter: wire.Set(filter)})
	}
	event := fmt.Appendf(nil, `{"account":"bad0","type":"a","data":{"items":[%s7],"text":"%s overdue"}}`, strings.Repeat("0,", 30_000), prose(200_000))
	c.repeat(1, 50*time.Millisecond, func(one *caller) { one.ask(jsonRequest("POST /v1/events"), event) })
}

func (b *bench) spoiledAlerts(c *crowd) {
	addBad(c)
	for range 10 {
		c.addBadEndpoint(wire.EndpointChange{URL: wire.Set(b.receiver.url + "/moved?k=%A9abcdefgh"), Contract: wire.Set("once")})
	}
	c.repeat(1, 10*time.Millisecond, func(one *caller) {
		one.ask(jsonRequest("POST /v1/events"), []byte(`{"account":"bad0","type":"a","data":{}}`))
	})
}

func forgedLeases(c *crowd) {
	forged := request{route: "POST /v1/lease/succeed", key: "rb_lease_" + base64.RawURLEncoding.EncodeToString(prose(36))}
	success := fmt.Appendf(nil, `{"output":{"data":"%s"}}`, base64.StdEncoding.EncodeToString(prose(47_000)))
	c.repeat(160, 0, func(one *caller) { one.ask(forged, success) })
}

func longNames(c *crowd) {
	upload := addBad(c)("POST /api/v1/upload-service/pdf/upload")
	upload.headers = formHeader
	name := bytes.Repeat([]byte("n"), 9_000_000)
	var pieces [][]byte
	for i := range 400 {
		pieces = append(pieces, []byte("--0\r\nContent-Disposition: form-data; name=files; filename="), name, fmt.Appendf(nil, "\r\n\r\n%%PDF-%d\r\n", i))
	}
	// The whole is past --max-request-size, so a tenth of it goes in ten requests at once as well.
	end := []byte("--0--")
	whole := slices.Concat(pieces, [][]byte{end})
	tenth := slices.Concat(pieces[:len(pieces)/10], [][]byte{end})
	c.repeat(1, time.Second, func(one *caller) { one.ask(upload, whole...) })
	c.repeat(10, time.Second, func(one *caller) { one.ask(upload, tenth...) })
}

func followLargeJob(c *crowd, suffix string) {
	as := addBad(c)
	c.addBadQueue()
	submitter := must(dial(c.addr))
	defer submitter.Close()
	id := between(must(submitter.do(as("POST /v1/jobs"), textJob(1<<20-100))), `"id":"`, '"')
	follow := as("GET /v1/jobs/" + string(id) + suffix)
	follow.headers = "Prefer: wait=60\r\n"
	c.repeat(4000, 0, func(one *caller) { one.ask(follow) })
}

func refusedUploads(c *crowd) {
	upload := addBad(c)("POST /v1/jobs")
	upload.headers = formHeader
	must(c.api.PutAccount(ctx, "bad0", wire.AccountChange{Quota: wire.Set(&wire.Quota{Period: wire.Total})}))
	file := form("file", 1, prose(10<<20))
	c.repeat(4, 0, func(one *caller) { one.ask(upload, file) })
}

func (b *bench) rareLists(c *crowd) {
	list := addBad(c)("GET /v1/events?type=rare")
	b.publish(c.server, load{prefix: "bad", accounts: 1, events: scaled(300_000), size: 100, batch: 500, publishers: 4, unawaited: true})
	c.repeat(160, 0, func(one *caller) { one.ask(list) })
}

func (b *bench) drippingURLs(c *crowd) {
	c.addAccounts("bad", 160)
	c.repeat(1, time.Hour, func(one *caller) {
		for n := range 160 * 4 {
			one.ask(jsonRequest("POST /v1/jobs"), fmt.Appendf(nil, `{"account":"bad%d","file_url":"%s/drip"}`, n%160, b.receiver.url))
		}
	})
}

func sameKeys(c *crowd) {
	submit := addBad(c)("POST /v1/jobs")
	publish := jsonRequest("POST /v1/events")
	c.repeat(1, 2*time.Millisecond, func(one *caller) {
		submit.headers = fmt.Sprintf("Idempotency-Key: order-%d\r\n", one.round)
		publish.headers = submit.headers
		one.ask(submit, []byte("{}"))
		one.ask(publish, []byte(`{"account":"bad0","type":"a","data":{}}`))
	})
}

package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// dashboard measures every page at five million deliveries against the same page at ten thousand.
func (b *bench) dashboard() {
	small := b.startWithAccounts()
	defer small.close()
	smallViews := views(small, b.fill(small, func() { b.publish(small, load{events: 10_000}) }))

	large := b.startWithAccounts()
	defer large.close()
	largeViews := views(large, b.fill(large, func() {
		for range 10 {
			b.publish(large, load{events: scaled(500_000), batch: 100, publishers: 16})
		}
	}))

	worst := 0.0
	slowest := time.Duration(0)
	detail := ""
	for i, v := range largeViews {
		inSmall := smallViews[i].time()
		inLarge := v.time()
		note("    "+v.name, times(ratio(inLarge, inSmall)), millis(inLarge)+" against "+millis(inSmall))
		if r := ratio(inLarge, inSmall); r > worst {
			worst = r
			detail = v.name
		}
		slowest = max(slowest, inLarge)
	}
	row("The worst dashboard page at 5,000,000", worst, atMost(5, times), detail+"; the slowest takes "+millis(slowest))
}

// view is a page of the dashboard, as somebody who is signed in asks for it.
type view struct {
	name, url string
	by        *http.Client
}

func (v view) time() time.Duration {
	return quantile(timeEach(21, func() { drain(v.by.Get(v.url)) }), 0.5)
}

func drain(resp *http.Response, err error) {
	check(err)
	defer resp.Body.Close()
	if page := must(io.ReadAll(resp.Body)); resp.StatusCode != http.StatusOK || !strings.Contains(string(page), "Sign out") {
		failf("%s answered %d, or is not signed in", resp.Request.URL, resp.StatusCode)
	}
}

// views returns the pages of a filled store, the log under each of its filters among them.
func views(s *server, filters []page) (all []view) {
	s.stop() // which saves the charts' counts
	s.resume()
	root := "http://" + s.addr + "/dashboard"
	operator := &http.Client{Jar: must(cookiejar.New(nil))}
	customer := &http.Client{Jar: must(cookiejar.New(nil))}
	drain(operator.PostForm(root+"/sign-in", url.Values{"key": {adminKey}}))
	drain(customer.Get(must(s.api.PortalLink(ctx, "a0", wire.NewPortalLink{})).URL))

	early := ""
	for _, f := range filters {
		query := strings.NewReplacer("event=", "id=", "job=", "id=").Replace(f.query)
		all = append(all, view{"log by " + f.name, root + "/deliveries?" + query, operator})
		if f.name == "time" {
			early = f.query
		}
	}
	job := must(client.Collect(s.api.Jobs(ctx, wire.JobFilter{})))[0].ID
	endpoint := must(client.Collect(s.api.Endpoints(ctx, wire.AccountFilter{Account: "a0"})))[0].ID
	delivery := must(client.Collect(s.api.Deliveries(ctx, wire.DeliveryQuery{DeliveryFilter: wire.DeliveryFilter{Job: job}})))[0]
	replay := must(s.api.ReplayDeliveries(ctx, wire.BulkReplay{DeliveryFilter: wire.DeliveryFilter{Account: "a0", Span: wire.Span{Since: wire.At(time.Now())}}})).ID
	ids := strings.NewReplacer("JOB", job, "ENDPOINT", endpoint, "DELIVERY", delivery.ID, "EVENT", delivery.Event, "REPLAY", replay, "EARLY", early)
	add := func(who string, by *http.Client, paths ...string) {
		for _, path := range paths {
			all = append(all, view{who + path, root + ids.Replace(path), by})
		}
	}
	add("operator ", operator, "/overview", "/overview?period=24h", "/overview?period=7d", "/deliveries?id=a3", "/endpoints", "/events", "/jobs",
		"/replay?since=2020-01-01", "/workers", "/accounts", "/new-account", "/accounts/a0", "/accounts/a0/edit", "/keys", "/contracts", "/contracts/standard")
	// A count takes as long as it has things to count, so the recovery's span has the same events in both stores.
	add("portal ", customer, "/deliveries", "/deliveries?status=abandoned", "/deliveries?id=unknown", "/deliveries/DELIVERY", "/replay?since=2020-01-01",
		"/replays/REPLAY", "/events", "/events/EVENT", "/endpoints", "/new-endpoint", "/endpoints/ENDPOINT", "/endpoints/ENDPOINT?period=7d",
		"/endpoints/ENDPOINT/edit", "/endpoints/ENDPOINT/secret", "/endpoints/ENDPOINT/recover", "/endpoints/ENDPOINT/recover?since=2020-01-01&EARLY",
		"/jobs", "/jobs/JOB", "/accounts/a0", "/accounts/a0/secret")
	return all
}

package delivery_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheLogIsSearchedByEveryFilter(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	good, held := f.Endpoint("/good"), f.Endpoint("/held", `"paused":true`, `"types":["b"]`)
	old := f.Attempted(f.Publish("a", `{}`), 1)
	f.Clock.Advance(time.Hour)
	fresh := f.Publish("b", `{}`)
	job := servertest.Decode[wire.Job](f.Acme.Do("POST /v1/jobs", `{"input":{}}`))
	f.Settle()
	f.Await("status=succeeded", 4)
	now := job.CreatedAt.String()
	for query, want := range map[string]int{
		"": 5, "account=acme": 4, "account=bystander": 1, "status=pending": 1, "status=abandoned": 0, "type=b": 2,
		"endpoint=" + good.ID: 3, "endpoint=nonesuch": 0, "event=" + fresh: 2, "job=" + job.ID: 1,
		"since=" + now: 4, "until=" + now: 1, "since=2027-03-10T20:00:00%2B07:00": 4, "since=" + old.CreatedAt.String(): 5,
		"account=acme&type=b&status=pending&endpoint=" + held.ID: 1, "type=a&endpoint=" + held.ID: 0,
	} {
		hooktest.Equal(t, "deliveries with "+query, len(f.Deliveries(query)), want)
	}
	for query, want := range map[string]int{"": 4, "account=acme": 3, "type=b": 1, "job=" + job.ID: 1, "since=" + now: 3, "until=" + now: 1} {
		hooktest.Equal(t, "events with "+query, len(f.Events(query)), want)
	}
	for query, name := range map[string]string{"status=failed": "status", "since=yesterday": "since", "limit=1001": "limit", "after=!": "after"} {
		f.Do("GET /v1/deliveries?"+query, "").WantProblem(422, name)
	}
	f.Do("GET /v1/deliveries/nonesuch", "").WantProblem(http.StatusNotFound)
}

func TestPagesGiveEachItemOnceNewestFirst(t *testing.T) {
	f := hooktest.Start(t)
	var endpoints []string
	for range 15 {
		endpoints = append(endpoints, f.Endpoint("/").ID)
	}
	events := []string{f.Publish("a", `{}`, hooktest.Field("webhook_url", f.Receiver.URL)), f.Publish("a", `{}`), f.Publish("a", `{}`)}
	var deliveries []string
	for _, d := range f.Await("status=succeeded", 46) {
		deliveries = append(deliveries, d.ID)
	}
	slices.Reverse(endpoints)
	slices.Reverse(events)
	type item struct {
		ID string `json:"id"`
	}
	for path, want := range map[string][]string{"/v1/endpoints": endpoints, "/v1/events": events, "/v1/deliveries": deliveries} {
		var got []string
		for after, more := "", true; more; more = after != "" {
			page := hooktest.Get[wire.List[item]](f, path+"?limit=2&after="+after)
			for _, i := range page.Data {
				got = append(got, i.ID)
			}
			after = page.Next
		}
		hooktest.SameOrder(t, path, got, want)
	}
}

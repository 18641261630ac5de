package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// endless is true, but takes far longer to show it than a filter may.
const endless = "data.input.all(a, data.input.all(b, a == b))"

func zeros(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }

// awaitFate waits until the lanes have decided what becomes of an event at an endpoint.
func (f *fixture) awaitFate(event string, e wire.Endpoint, want string) {
	f.t.Helper()
	servertest.Eventually(f.t, "the event to be skipped as "+want, func() bool { return f.fates(event)[e.ID] == want })
}

func TestOrdinaryFiltersPassLargeEvents(t *testing.T) {
	f := start(t)
	for _, filter := range []string{
		"data.items.exists(n, n == 7)",
		`data.text.matches("(?i)urgent|overdue|final notice")`,
		"data.amount * 1.2 > 100",
	} {
		f.endpoint("/", field("filter", filter))
	}
	for i, size := range []struct {
		items, text int
		amount      string
	}{{3000, 20_000, "150"}, {200_000, 100, "150.0"}, {1, 1_000_000, "1.5e2"}} {
		f.publish("a", fmt.Sprintf(`{"items":[%s7],"text":"%s Overdue","amount":%s}`, strings.Repeat("0,", size.items), strings.Repeat("x", size.text), size.amount))
		f.await("status=succeeded", 3*(i+1))
	}
}

func TestAJobsEventsAreFilteredInOrderAndARefusedOneLeavesTheLog(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", field("filter", "data.input.n % 2 == 0"), `"ordered":true`, `"rate_limit":1000`)
	for n := range 40 {
		f.acme.Submit(fmt.Sprintf(`{"input":{"n":%d}}`, n))
	}
	f.acme.Submit(`{}`)
	events := get[wire.Feed](f, "/v1/feed?account=acme").Data
	var even []string
	for n, event := range events[:40] {
		if n%2 == 0 {
			even = append(even, event.ID)
		} else {
			f.awaitFate(event.ID, e, "filter")
		}
	}
	f.awaitFate(events[40].ID, e, "filter_error")
	f.await("status=succeeded", 20)
	sameOrder(t, "the webhooks", f.received("/"), even)
	equal(t, "deliveries", len(f.deliveries("")), 20)
}

func TestAFilterThatWaitsSurvivesARestartAndADisable(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", field("filter", "data.input.wanted"), `"paused":true`)
	f.acme.Submit(`{"input":{"wanted":false}}`)
	f.acme.Submit(`{"input":{"wanted":true}}`)
	f.Restart()
	f.change(e, `"disabled":true`)
	f.await("status=abandoned", 2)
	f.change(e, `"disabled":false`, `"paused":false`)
	f.acme.Do("POST /v1/endpoints/"+e.ID+"/recover", object(longAgo)).Want(http.StatusAccepted)
	events := get[wire.Feed](f, "/v1/feed?account=acme").Data
	f.awaitFate(events[0].ID, e, "filter")
	f.await("status=succeeded", 1)
	sameOrder(t, "the webhooks", f.received("/"), []string{events[1].ID})
}

// Each write here would have waited for the filter, had that run in the writer.
func TestAnEndlessFilterHoldsUpNoWriteAndLeavesADeliveryToReplay(t *testing.T) {
	f := start(t)
	f.endpoint("/", field("filter", endless), `"types":["job.running"]`)
	job := f.acme.Submit(`{"input":` + zeros(200_000) + `}`)
	claimed, lease := f.Claim()
	equal(t, "the claimed job", claimed.ID, job.ID)
	lease.Do("POST /v1/lease/succeed", "").Want(http.StatusOK)
	f.settle()
	equal(t, "deliveries that still wait for the filter", len(f.deliveries("account=acme&status=pending")), 1)

	failed := f.await("status=abandoned", 1)[0]
	contains(t, "the error", failed.LastError, "the filter could not be finished")
	alerts := f.events("account=" + wire.OperatorAccount)
	equal(t, "alerts", len(alerts), 1)
	contains(t, "the alert", string(f.Do("GET /v1/feed?account="+wire.OperatorAccount, "").Body), failed.ID)
	f.acme.Do("POST /v1/deliveries/"+failed.ID+"/replay", "").Want(http.StatusAccepted)
	equal(t, "the webhook", idOf(f.receiver.Wait(1)[0]), failed.Event)
}

func TestAChangeOfFilterEndsItsRunAndAppliesToWhatWaits(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", field("filter", endless))
	for range 3 {
		f.acme.Submit(`{"input":` + zeros(200_000) + `}`)
	}
	f.change(e, field("filter", "size(data.input) > 0"))
	f.await("status=succeeded", 3)
}

func TestAPublishJustAfterAChangeOfFilterCountsItsDeliveriesByTheNewOne(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", field("filter", "data.n == 0"))
	for n := range 4 {
		f.change(e, field("filter", fmt.Sprint("data.n == ", n)))
		published := servertest.Decode[wire.Published](f.Do("POST /v1/events", event("a", `{"n":2}`)))
		equal(t, "a delivery is counted", published.Deliveries == 1, n == 2)
	}
}

func TestAFilterThatWouldTakeTooMuchMemoryToCompileIsRefused(t *testing.T) {
	f := start(t)
	filter := `data.text.matches("` + strings.Repeat(".{1000}", 570) + `")`
	f.acme.Do("POST /v1/endpoints", object(field("url", f.receiver.URL), field("filter", filter))).WantProblem(http.StatusUnprocessableEntity, "filter")
}

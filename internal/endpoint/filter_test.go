package endpoint_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// endless is true, but takes far longer to show it than a filter may.
const endless = "data.input.all(a, data.input.all(b, a == b))"

func zeros(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }

// awaitFate waits until the lanes have decided what becomes of an event at an endpoint.
func awaitFate(f *hooktest.Fixture, event string, e wire.Endpoint, want string) {
	f.T.Helper()
	servertest.Eventually(f.T, "the event to be skipped as "+want, func() bool { return f.Fates(event)[e.ID] == want })
}

func TestOrdinaryFiltersPassLargeEvents(t *testing.T) {
	f := hooktest.Start(t)
	for _, filter := range []string{
		"data.items.exists(n, n == 7)",
		`data.text.matches("(?i)urgent|overdue|final notice")`,
		"data.amount * 1.2 > 100",
	} {
		f.Endpoint("/", hooktest.Field("filter", filter))
	}
	for i, size := range []struct {
		items, text int
		amount      string
	}{{3000, 20_000, "150"}, {200_000, 100, "150.0"}, {1, 1_000_000, "1.5e2"}} {
		f.Publish("a", fmt.Sprintf(`{"items":[%s7],"text":"%s Overdue","amount":%s}`, strings.Repeat("0,", size.items), strings.Repeat("x", size.text), size.amount))
		f.Await("status=succeeded", 3*(i+1))
	}
}

func TestAJobsEventsAreFilteredInOrderAndARefusedOneLeavesTheLog(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", hooktest.Field("filter", "data.input.n % 2 == 0"), `"ordered":true`, `"rate_limit":1000`)
	for n := range 40 {
		f.Acme.Submit(fmt.Sprintf(`{"input":{"n":%d}}`, n))
	}
	f.Acme.Submit(`{}`)
	events := hooktest.Get[wire.Feed](f, "/v1/feed?account=acme").Data
	var even []string
	for n, event := range events[:40] {
		if n%2 == 0 {
			even = append(even, event.ID)
		} else {
			awaitFate(f, event.ID, e, "filter")
		}
	}
	awaitFate(f, events[40].ID, e, "filter_error")
	f.Await("status=succeeded", 20)
	hooktest.SameOrder(t, "the webhooks", f.Received("/"), even)
	hooktest.Equal(t, "deliveries", len(f.Deliveries("")), 20)
}

func TestAFilterThatWaitsSurvivesARestartAndADisable(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", hooktest.Field("filter", "data.input.wanted"), `"paused":true`)
	f.Acme.Submit(`{"input":{"wanted":false}}`)
	f.Acme.Submit(`{"input":{"wanted":true}}`)
	f.Restart()
	f.Change(e, `"disabled":true`)
	f.Await("status=abandoned", 2)
	f.Change(e, `"disabled":false`, `"paused":false`)
	f.Acme.Do("POST /v1/endpoints/"+e.ID+"/recover", hooktest.Object(hooktest.LongAgo)).Want(http.StatusAccepted)
	events := hooktest.Get[wire.Feed](f, "/v1/feed?account=acme").Data
	awaitFate(f, events[0].ID, e, "filter")
	f.Await("status=succeeded", 1)
	hooktest.SameOrder(t, "the webhooks", f.Received("/"), []string{events[1].ID})
}

// Each write here would have waited for the filter, had that run in the writer.
func TestAnEndlessFilterHoldsUpNoWriteAndLeavesADeliveryToReplay(t *testing.T) {
	f := hooktest.Start(t)
	f.Endpoint("/", hooktest.Field("filter", endless), `"types":["job.running"]`)
	job := f.Acme.Submit(`{"input":` + zeros(200_000) + `}`)
	claimed, lease := f.Claim()
	hooktest.Equal(t, "the claimed job", claimed.ID, job.ID)
	lease.Do("POST /v1/lease/succeed", "").Want(http.StatusOK)
	f.Settle()
	hooktest.Equal(t, "deliveries that still wait for the filter", len(f.Deliveries("account=acme&status=pending")), 1)

	failed := f.Await("status=abandoned", 1)[0]
	hooktest.Contains(t, "the error", failed.LastError, "the filter could not be finished")
	alerts := f.Events("account=" + wire.OperatorAccount)
	hooktest.Equal(t, "alerts", len(alerts), 1)
	hooktest.Contains(t, "the alert", string(f.Do("GET /v1/feed?account="+wire.OperatorAccount, "").Body), failed.ID)
	f.Acme.Do("POST /v1/deliveries/"+failed.ID+"/replay", "").Want(http.StatusAccepted)
	hooktest.Equal(t, "the webhook", hooktest.IDOf(f.Receiver.Wait(1)[0]), failed.Event)
}

func TestAChangeOfFilterEndsItsRunAndAppliesToWhatWaits(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", hooktest.Field("filter", endless))
	for range 3 {
		f.Acme.Submit(`{"input":` + zeros(200_000) + `}`)
	}
	f.Change(e, hooktest.Field("filter", "size(data.input) > 0"))
	f.Await("status=succeeded", 3)
}

func TestAPublishJustAfterAChangeOfFilterCountsItsDeliveriesByTheNewOne(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", hooktest.Field("filter", "data.n == 0"))
	for n := range 4 {
		f.Change(e, hooktest.Field("filter", fmt.Sprint("data.n == ", n)))
		published := servertest.Decode[wire.Published](f.Do("POST /v1/events", hooktest.EventJSON("a", `{"n":2}`)))
		hooktest.Equal(t, "a delivery is counted", published.Deliveries == 1, n == 2)
	}
}

func TestAFilterThatWouldTakeTooMuchMemoryToCompileIsRefused(t *testing.T) {
	f := hooktest.Start(t)
	filter := `data.text.matches("` + strings.Repeat(".{1000}", 570) + `")`
	f.Acme.Do("POST /v1/endpoints", hooktest.Object(hooktest.Field("url", f.Receiver.URL), hooktest.Field("filter", filter))).WantProblem(http.StatusUnprocessableEntity, "filter")
}

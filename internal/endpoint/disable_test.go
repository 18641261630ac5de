package endpoint_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAnEndpointIsDisabledAfterFiveDaysOfNothingButFailure(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithOnce(t))
	e := f.Endpoint("/", `"contract":"once"`)
	after := func(wait time.Duration, status int) wire.Endpoint {
		f.Clock.Advance(wait)
		f.Receiver.Status(status)
		f.Attempted(f.Publish("a", `{}`), 1)
		return f.Reload(e)
	}
	hooktest.Equal(t, "failing since", after(0, 500).FailingSince.String(), wire.At(f.Clock.Now()).String())
	hooktest.Equal(t, "a success clears it", after(100*time.Hour, 200).FailingSince.IsZero(), true)
	after(time.Hour, 500)
	f.Restart()
	hooktest.Equal(t, "disabled early", after(119*time.Hour, 500).Disabled, false)
	hooktest.Contains(t, "reason", after(time.Hour, 500).DisabledReason, "every attempt has failed since")
	f.Change(e, `"disabled":false`)
	hooktest.Equal(t, "disabled again at once", after(time.Hour, 500).Disabled, false)
}

func TestGoneDisablesAnEndpointAndRecoverSendsWhatItMissed(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	e := f.Endpoint("/", `"types":["invoice.*"]`)
	f.Attempted(f.Publish("invoice.had", `{}`), 1)
	f.Receiver.Status(http.StatusInternalServerError)
	retrying := f.Attempted(f.Publish("invoice.retrying", `{}`), 1).Event
	f.Receiver.Status(http.StatusGone)
	gone := f.Attempted(f.Publish("invoice.gone", `{}`), 1)
	hooktest.Equal(t, "status", gone.Status, "abandoned")
	hooktest.Contains(t, "reason", f.Reload(e).DisabledReason, "410")
	skipped := f.Publish("invoice.skipped", `{}`)
	f.Publish("unwanted", `{}`)
	hooktest.Equal(t, "fate", f.Fates(skipped)[e.ID], "disabled")
	f.Nudge(time.Second, "the retry to be given up", func() bool { return len(f.Deliveries("status=abandoned")) == 2 })
	hooktest.Equal(t, "requests", len(f.Receiver.All()), 3)

	route := "POST /v1/endpoints/" + e.ID + "/recover"
	f.Acme.Do(route, hooktest.Object(hooktest.LongAgo)).WantProblem(409, "disabled")
	f.Acme.Do("POST /v1/deliveries/"+gone.ID+"/replay", "").WantProblem(409, "disabled")
	hooktest.Equal(t, "a dry run", f.Replay(route, hooktest.LongAgo, `"dry_run":true`).Count, 3)
	f.Receiver.Status(http.StatusOK)
	f.Change(e, `"disabled":false`, `"ordered":true`)
	f.Acme.Do(route, `{}`).WantProblem(422, "since")
	hooktest.Equal(t, "queued", f.Finished(f.Replay(route, hooktest.LongAgo)).Queued, 3)
	f.Await("status=succeeded", 4)
	hooktest.SameOrder(t, "recovered", f.Received("/")[3:], []string{retrying, gone.Event, skipped})
	hooktest.Equal(t, "fate", f.Fates(skipped)[e.ID], "sent")
	hooktest.Equal(t, "a second recovery", f.Replay(route, hooktest.LongAgo).Count, 0)
}

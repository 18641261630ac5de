package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const bulkReplay = "POST /v1/deliveries/replay"

func TestReplayingARetryMakesItNowAndKeepsItsSchedule(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
	f.Receiver.Status(http.StatusInternalServerError)
	d := f.Attempted(f.Publish("a", `{}`), 1)
	f.Acme.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
	hooktest.Equal(t, "the second delay", delay(f.Attempted(d.Event, 2)) > 4*time.Minute, true)
}

func TestABulkReplaySendsWhatMatchesItsFilters(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithOnce(t))
	e, off := f.Endpoint("/", `"contract":"once"`), f.Endpoint("/off", `"contract":"once"`)
	f.Receiver.Status(http.StatusInternalServerError)
	f.Publish("a", `{}`)
	f.Await("status=abandoned", 2)
	f.Clock.Advance(time.Hour)
	now := wire.At(f.Clock.Now()).String()
	ids := f.PublishBatch(hooktest.EventJSON("a", `{}`), hooktest.EventJSON("b", `{}`), hooktest.EventJSON("b", `{}`))
	f.Await("status=abandoned", 8)
	f.Change(off, `"disabled":true`)
	f.Receiver.Status(http.StatusOK)

	for filter, want := range map[string]int64{
		hooktest.LongAgo:             4,
		hooktest.Field("since", now): 3,
		hooktest.LongAgo + "," + hooktest.Field("until", now):     1,
		hooktest.LongAgo + `,"type":"b"`:                          2,
		hooktest.LongAgo + `,"status":"succeeded"`:                0,
		hooktest.LongAgo + "," + hooktest.Field("event", ids[0]):  1,
		hooktest.LongAgo + "," + hooktest.Field("endpoint", e.ID): 4,
		hooktest.LongAgo + `,"endpoint":"nonesuch"`:               0,
	} {
		hooktest.Equal(t, filter, f.Replay(bulkReplay, filter, `"dry_run":true`), wire.Replay{Count: want, Finished: true})
	}
	f.Acme.Do(bulkReplay, `{}`).WantProblem(422, "since")
	f.Acme.Do(bulkReplay, hooktest.Object(hooktest.LongAgo, `"status":"failed"`)).WantProblem(422, "status")
	hooktest.Equal(t, "still abandoned", len(f.Deliveries("status=abandoned")), 8)

	hooktest.Equal(t, "queued", f.Finished(f.Replay(bulkReplay, hooktest.Field("since", now))).Queued, 3)
	f.Await("status=succeeded", 3)
	hooktest.SameSet(t, "replayed", f.Received("/")[4:], ids)
}

func TestABulkReplayGoesOnAfterARestartAndRepeatsNothing(t *testing.T) {
	f := hooktest.Start(t)
	const n = 1100 // three chunks
	f.Endpoint("/")
	ids := append(f.PublishMany(n/2), f.PublishMany(n/2)...)
	f.Receiver.Wait(n)
	f.Await("status=pending", 0)
	r := f.Replay(bulkReplay, hooktest.LongAgo, `"status":"succeeded"`)
	f.Restart()
	hooktest.Equal(t, "progress", f.Finished(r), wire.Replay{ID: r.ID, Count: n, Queued: n, Finished: true})
	f.Receiver.Wait(2 * n)
	f.Stop()
	hooktest.SameSet(t, "replayed", f.Received("/")[n:], ids)
}

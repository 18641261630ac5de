package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const bulkReplay = "POST /v1/deliveries/replay"

func (f *fixture) replay(route string, fields ...string) wire.Replay {
	f.t.Helper()
	return servertest.Decode[wire.Replay](f.acme.Do(route, object(fields...)))
}

func (f *fixture) finished(r wire.Replay) wire.Replay {
	f.t.Helper()
	servertest.Eventually(f.t, "the replay to finish", func() bool {
		r = get[wire.Replay](f, "/v1/replays/"+r.ID)
		return r.Finished
	})
	return r
}

func TestReplayingARetryMakesItNowAndKeepsItsSchedule(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	f.receiver.Status(http.StatusInternalServerError)
	d := f.attempted(f.publish("a", `{}`), 1)
	f.acme.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
	equal(t, "the second delay", delay(f.attempted(d.Event, 2)) > 4*time.Minute, true)
}

func TestABulkReplaySendsWhatMatchesItsFilters(t *testing.T) {
	f := start(t, servertest.FakeClock, withOnce(t))
	e, off := f.endpoint("/", `"contract":"once"`), f.endpoint("/off", `"contract":"once"`)
	f.receiver.Status(http.StatusInternalServerError)
	f.publish("a", `{}`)
	f.await("status=abandoned", 2)
	f.Clock.Advance(time.Hour)
	now := wire.At(f.Clock.Now()).String()
	ids := f.publishBatch(event("a", `{}`), event("b", `{}`), event("b", `{}`))
	f.await("status=abandoned", 8)
	f.change(off, `"disabled":true`)
	f.receiver.Status(http.StatusOK)

	for filter, want := range map[string]int64{
		longAgo:                                 4,
		field("since", now):                     3,
		longAgo + "," + field("until", now):     1,
		longAgo + `,"type":"b"`:                 2,
		longAgo + `,"status":"succeeded"`:       0,
		longAgo + "," + field("event", ids[0]):  1,
		longAgo + "," + field("endpoint", e.ID): 4,
		longAgo + `,"endpoint":"nonesuch"`:      0,
	} {
		equal(t, filter, f.replay(bulkReplay, filter, `"dry_run":true`), wire.Replay{Count: want, Finished: true})
	}
	f.acme.Do(bulkReplay, `{}`).WantProblem(422, "since")
	f.acme.Do(bulkReplay, object(longAgo, `"status":"failed"`)).WantProblem(422, "status")
	equal(t, "still abandoned", len(f.deliveries("status=abandoned")), 8)

	equal(t, "queued", f.finished(f.replay(bulkReplay, field("since", now))).Queued, 3)
	f.await("status=succeeded", 3)
	sameSet(t, "replayed", f.received("/")[4:], ids)
}

func TestABulkReplayGoesOnAfterARestartAndRepeatsNothing(t *testing.T) {
	f := start(t)
	const n = 1100 // three chunks
	f.endpoint("/")
	ids := append(f.publishMany(n/2), f.publishMany(n/2)...)
	f.receiver.Wait(n)
	f.await("status=pending", 0)
	r := f.replay(bulkReplay, longAgo, `"status":"succeeded"`)
	f.Restart()
	equal(t, "progress", f.finished(r), wire.Replay{ID: r.ID, Count: n, Queued: n, Finished: true})
	f.receiver.Wait(2 * n)
	f.Stop()
	sameSet(t, "replayed", f.received("/")[n:], ids)
}

package hooktest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// Reload returns an endpoint as it is now.
func (f *Fixture) Reload(e wire.Endpoint) wire.Endpoint {
	f.T.Helper()
	return Get[wire.Endpoint](f, "/v1/endpoints/"+e.ID)
}

// Endpoint gives acme an endpoint at a path of the receiver.
func (f *Fixture) Endpoint(path string, fields ...string) wire.Endpoint {
	f.T.Helper()
	return AddEndpoint(f.Acme, f.Receiver.URL+path, fields...)
}

// AddEndpoint gives the caller's account an endpoint at any URL.
func AddEndpoint(c servertest.Caller, url string, fields ...string) wire.Endpoint {
	return servertest.Decode[wire.Endpoint](c.Do("POST /v1/endpoints", Object(append(fields, Field("url", url))...)).Want(http.StatusCreated))
}

// Change patches an endpoint, and returns it changed.
func (f *Fixture) Change(e wire.Endpoint, fields ...string) wire.Endpoint {
	f.T.Helper()
	return servertest.Decode[wire.Endpoint](f.Do("PATCH /v1/endpoints/"+e.ID, Object(fields...)))
}

// Publish returns the id of a new event of acme.
func (f *Fixture) Publish(eventType, data string, fields ...string) string {
	f.T.Helper()
	return servertest.Decode[wire.Published](f.Do("POST /v1/events", EventJSON(eventType, data, fields...)).Want(http.StatusAccepted)).ID
}

// PublishBatch publishes events made by [EventJSON], and returns their ids.
func (f *Fixture) PublishBatch(events ...string) (ids []string) {
	f.T.Helper()
	for _, p := range servertest.Decode[wire.List[wire.Published]](f.Do("POST /v1/events/batch", BatchJSON(events...))).Data {
		ids = append(ids, p.ID)
	}
	return ids
}

// PublishMany publishes n like events in one batch, and returns their ids.
func (f *Fixture) PublishMany(n int) []string {
	f.T.Helper()
	return f.PublishBatch(slices.Repeat([]string{EventJSON("invoice.paid", `{}`)}, n)...)
}

// Get decodes what the admin key gets at a path.
func Get[T any](f *Fixture, path string) T {
	f.T.Helper()
	return servertest.Decode[T](f.Do("GET "+path, ""))
}

// Deliveries returns the first 1,000 that match a query.
func (f *Fixture) Deliveries(query string) []wire.Delivery {
	f.T.Helper()
	return Get[wire.List[wire.Delivery]](f, "/v1/deliveries?limit=1000&"+query).Data
}

// Await returns the deliveries that match, once there are n.
func (f *Fixture) Await(query string, n int) (found []wire.Delivery) {
	f.T.Helper()
	servertest.Eventually(f.T, fmt.Sprint(n, " deliveries with ", query), func() bool {
		found = f.Deliveries(query)
		return len(found) == n
	})
	return found
}

// Attempted returns an event's only delivery, once it has made n attempts.
func (f *Fixture) Attempted(event string, n int) (d wire.DeliveryDetail) {
	f.T.Helper()
	id := f.Await("event="+event, 1)[0].ID
	servertest.Eventually(f.T, fmt.Sprint("attempt ", n), func() bool {
		d = Get[wire.DeliveryDetail](f, "/v1/deliveries/"+id)
		return len(d.Attempts) >= n
	})
	Equal(f.T, "attempts", len(d.Attempts), n)
	return d
}

// Events returns the ids of the first 1,000 that match a query.
func (f *Fixture) Events(query string) (ids []string) {
	f.T.Helper()
	for _, e := range Get[wire.List[wire.Event]](f, "/v1/events?limit=1000&"+query).Data {
		ids = append(ids, e.ID)
	}
	return ids
}

// Replay starts a bulk replay or a recovery as acme.
func (f *Fixture) Replay(route string, fields ...string) wire.Replay {
	f.T.Helper()
	return servertest.Decode[wire.Replay](f.Acme.Do(route, Object(fields...)))
}

// Finished returns a replay once it has finished.
func (f *Fixture) Finished(r wire.Replay) wire.Replay {
	f.T.Helper()
	servertest.Eventually(f.T, "the replay to finish", func() bool {
		r = Get[wire.Replay](f, "/v1/replays/"+r.ID)
		return r.Finished
	})
	return r
}

// Fates says for each endpoint why it was skipped, or "sent". The callback is "".
func (f *Fixture) Fates(event string) map[string]string {
	f.T.Helper()
	e := Get[wire.EventDetail](f, "/v1/events/"+event)
	fates := map[string]string{}
	for _, d := range e.Deliveries {
		fates[d.Endpoint] += "sent"
	}
	for _, s := range e.Skipped {
		fates[s.Endpoint] += s.Reason
	}
	return fates
}

package delivery_test

import (
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheFeedWaitsForAnEvent(t *testing.T) {
	f := start(t)
	poll := func(after, wait string) wire.Feed {
		return servertest.Decode[wire.Feed](f.acme.Do("GET /v1/feed?after="+after, "", "Prefer", "wait="+wait))
	}
	began := time.Now()
	empty := poll("", "1")
	equal(t, "an empty page with a cursor, after the wait", len(empty.Data) == 0 && empty.Next != "" && time.Since(began) >= time.Second, true)

	woken := make(chan wire.Feed, 1)
	go func() {
		defer close(woken)
		woken <- poll(empty.Next, "20")
	}()
	f.settle()
	id := f.publish("a", `{}`)
	page := <-woken
	equal(t, "events", len(page.Data), 1)
	equal(t, "event", page.Data[0].ID, id)
	equal(t, "the cursor at the end", poll(page.Next, "0").Next, page.Next)
	f.acme.Do("GET /v1/feed?after=nonsense!", "").WantProblem(422, "after")
	f.Do("GET /v1/feed", "").WantProblem(422, "account")
}

func TestAFeedCursorIsGoneOnlyIfRetentionHasMadeAGap(t *testing.T) {
	f := start(t, servertest.FakeClock)
	ids := f.publishMany(2)
	behind, atEnd := get[wire.Feed](f, "/v1/feed?account=acme&limit=1").Next, get[wire.Feed](f, "/v1/feed?account=acme").Next
	f.outlive(ids[1])
	fresh := f.publish("a", `{}`)
	f.acme.Do("GET /v1/feed?after="+behind, "").WantProblem(410, "after", "retention")
	for _, cursor := range []string{atEnd, ""} {
		equal(t, "the first event", get[wire.Feed](f, "/v1/feed?account=acme&after="+cursor).Data[0].ID, fresh)
	}
}

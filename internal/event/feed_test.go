package event_test

import (
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheFeedWaitsForAnEvent(t *testing.T) {
	f := hooktest.Start(t)
	poll := func(after, wait string) wire.Feed {
		return servertest.Decode[wire.Feed](f.Acme.Do("GET /v1/feed?after="+after, "", "Prefer", "wait="+wait))
	}
	began := time.Now()
	empty := poll("", "1")
	hooktest.Equal(t, "an empty page with a cursor, after the wait", len(empty.Data) == 0 && empty.Next != "" && time.Since(began) >= time.Second, true)

	woken := make(chan wire.Feed, 1)
	go func() {
		defer close(woken)
		woken <- poll(empty.Next, "20")
	}()
	f.Settle()
	id := f.Publish("a", `{}`)
	page := <-woken
	hooktest.Equal(t, "events", len(page.Data), 1)
	hooktest.Equal(t, "event", page.Data[0].ID, id)
	hooktest.Equal(t, "the cursor at the end", poll(page.Next, "0").Next, page.Next)
	f.Acme.Do("GET /v1/feed?after=nonsense!", "").WantProblem(422, "after")
	f.Do("GET /v1/feed", "").WantProblem(422, "account")
}

func TestAFeedCursorIsGoneOnlyIfRetentionHasMadeAGap(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	ids := f.PublishMany(2)
	behind, atEnd := hooktest.Get[wire.Feed](f, "/v1/feed?account=acme&limit=1").Next, hooktest.Get[wire.Feed](f, "/v1/feed?account=acme").Next
	f.Outlive(ids[1])
	fresh := f.Publish("a", `{}`)
	f.Acme.Do("GET /v1/feed?after="+behind, "").WantProblem(410, "after", "retention")
	for _, cursor := range []string{atEnd, ""} {
		hooktest.Equal(t, "the first event", hooktest.Get[wire.Feed](f, "/v1/feed?account=acme&after="+cursor).Data[0].ID, fresh)
	}
}

package intake_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// subscribe gives an account an endpoint whose webhooks are an event's data alone.
func subscribe(t *testing.T, s *servertest.Server, account string) *servertest.Receiver {
	r := servertest.NewReceiver(t)
	s.Account(account, `{"contract":"svix"}`).Do("POST /v1/endpoints", `{"ordered":true,"url":"`+r.URL+`"}`).Want(http.StatusCreated)
	return r
}

func wantBodies(t *testing.T, r *servertest.Receiver, want ...string) {
	t.Helper()
	var got []string
	for _, w := range r.Wait(len(want)) {
		got = append(got, string(w.Body))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the receiver got %.40q, want %.40q", got, want)
	}
}

// rejections returns them oldest first.
func rejections(s *servertest.Server) []wire.Rejection {
	all := servertest.Decode[wire.List[wire.Rejection]](s.Do("GET /v1/rejections", "")).Data
	slices.Reverse(all)
	return all
}

func TestSQLPublishesIfAndOnlyIfItsTransactionCommits(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Postgres)
	r, database := subscribe(t, s, "acme"), s.Config.Database
	slow, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer slow.Close(t.Context())
	const exact = `{"z":9007199254740993, "a":1.10,"s":"a&b<é\u0000"}`
	_, err = slow.Exec(t.Context(), `BEGIN; SELECT ringback.publish('acme', 't', '`+exact+`')`)
	must(t, err)
	must(t, throwaway.Exec(database, `BEGIN; SELECT ringback.publish('acme', 't', '"rolled back"'); ROLLBACK`))
	must(t, throwaway.Exec(database, `SELECT ringback.publish('acme', 't', json_build_object('n', 1)), ringback.publish('acme', 't', '[2]'::jsonb, subject => 's')`))
	wantBodies(t, r, `{"n" : 1}`, `[2]`)
	_, err = slow.Exec(t.Context(), "COMMIT")
	must(t, err)
	wantBodies(t, r, `{"n" : 1}`, `[2]`, exact)
}

func TestManyRowsArriveOnceAndInOrderWithSeveralNodes(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Postgres)
	subscribe(t, s, "other")
	s.Account("acme", `{}`)
	const n = 900
	must(t, throwaway.Exec(s.Config.Database, fmt.Sprintf(`SELECT ringback.publish('acme', 't', to_json(i)) FROM generate_series(0, %d) i`, n-1)))
	other := s.Join()
	s.Stop()
	var feed wire.Feed
	servertest.Eventually(t, "all events", func() bool {
		feed = servertest.Decode[wire.Feed](other.Do("GET /v1/feed?account=acme&limit=1000", ""))
		return len(feed.Data) >= n
	})
	for i, e := range feed.Data {
		if string(e.Data) != fmt.Sprint(i) {
			t.Fatalf("event %d has the data %s", i, e.Data)
		}
	}
}

func TestWhatSQLCannotPublishIsKeptAndBlocksNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Postgres)
	r, alerts := subscribe(t, s, "acme"), subscribe(t, s, wire.OperatorAccount)
	must(t, throwaway.Exec(s.Config.Database, `SELECT ringback.publish('later', 't', '{"n": 1}'), ringback.publish('acme', 'a b', '{}'),
		ringback.publish('acme', 't', '{},"subject":"x"'), ringback.publish('acme', 't', to_json(repeat('x', 2000000))),
		ringback.publish(NULL, NULL, NULL), ringback.publish('acme', 't', '"good"')`))
	wantBodies(t, r, `"good"`)
	kept := rejections(s)
	for i, want := range []string{`no account "later"`, "type:", "data: not JSON", "--max-data-size", "data: not JSON"} {
		if len(kept) != 5 || !strings.Contains(kept[i].Reason, want) || kept[i].Source != "sql" {
			t.Fatalf("rejection %d does not say %q: %.200v", i, want, kept)
		}
	}
	if alert := string(alerts.Wait(1)[0].Body); !strings.Contains(alert, "5 rejected") || s.Metric("ringback_rejected_events") != 5 {
		t.Errorf("the operator is told %s", alert)
	}

	retry := "POST /v1/rejections/" + kept[0].ID + "/retry"
	s.Do(retry, "").WantProblem(http.StatusNotFound, "later")
	later := subscribe(t, s, "later")
	s.Account("later", `{}`).Do(retry, "").WantProblem(http.StatusForbidden)
	s.Do(retry, "").Want(http.StatusAccepted)
	wantBodies(t, later, `{"n": 1}`)
	s.Do(retry, "").WantProblem(http.StatusNotFound, "rejection")
	s.Do("POST /v1/rejections/"+kept[2].ID+"/retry", "").WantProblem(http.StatusUnprocessableEntity, "invalid_data")
	s.Do("DELETE /v1/rejections/"+kept[1].ID, "").Want(http.StatusNoContent)
	if left := len(rejections(s)); left != 3 {
		t.Errorf("%d rejections are left, want 3", left)
	}
}

func TestAnApplicationsRoleCanPublishAndReadNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Postgres)
	r := subscribe(t, s, "acme")
	as := func(statement string) error { return throwaway.Exec(s.Config.Database, "SET ROLE shop; "+statement) }
	const publish = `SELECT ringback.publish('acme', 't', '1'::jsonb)`
	must(t, throwaway.Exec(s.Config.Database, "CREATE ROLE shop; GRANT USAGE ON SCHEMA ringback TO shop"))
	if as(publish) == nil {
		t.Error("a role could publish without the right to")
	}
	must(t, throwaway.Exec(s.Config.Database, "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA ringback TO shop"))
	must(t, as(publish))
	wantBodies(t, r, "1")
	if as("SELECT FROM ringback.events") == nil {
		t.Error("the role can read events")
	}
}

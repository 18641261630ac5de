package cluster_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

func wantAway(t *testing.T, a servertest.Answer) {
	t.Helper()
	if a.WantProblem(http.StatusServiceUnavailable, "try again"); a.Header.Get("Retry-After") == "" {
		t.Error("a 503 has no Retry-After")
	}
}

func awaitReady(t *testing.T, n *node) {
	t.Helper()
	servertest.Eventually(t, "the node to be ready", func() bool { return n.Do("GET /readyz", "").Status == http.StatusOK })
}

func linked(t *testing.T) (n *node, link *servertest.Link, direct string) {
	direct = throwaway.Database(t)
	link = servertest.NewLink(t, direct)
	return servertest.Start(t, quick, func(n *node) { n.Config.Database = link.URL }), link, direct
}

func TestANodeOutlastsItsDatabasesAbsenceAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	n, link, _ := linked(t)
	r, answer := servertest.NewReceiver(t), make(chan struct{})
	r.Answer(func(http.ResponseWriter, servertest.Webhook) { <-answer })
	addEndpoints(n, r, 1)
	for i := range 3 {
		publish(n, "s", i)
	}
	r.Wait(1)
	link.Cut()
	close(answer) // its outcome has to wait
	wantAway(t, n.Do("POST /v1/events", `{"account":"acme","type":"t","data":{}}`))
	wantAway(t, n.Do("GET /v1/jobs", ""))
	wantAway(t, n.Do("GET /readyz", ""))
	n.Do("GET /healthz", "").Want(http.StatusOK)
	if ready := n.Metric("ringback_ready"); ready != 0 {
		t.Errorf("ringback_ready is %v", ready)
	}
	link.Mend()
	awaitReady(t, n)
	publish(n, "s", 3)
	wantInOrder(t, r, 1, 4)
}

func TestACommitWhoseAnswerIsLostIsStillDelivered(t *testing.T) {
	t.Parallel()
	n, link, direct := linked(t)
	r := servertest.NewReceiver(t)
	addEndpoints(n, r, 1)
	sql := func(statements string) bool { return throwaway.Exec(direct, statements) == nil }
	// The commit goes through once the table "go" has a row, and by then the node hears nothing.
	if !sql(`CREATE TABLE go (); CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN WHILE NOT EXISTS (SELECT FROM public.go) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON ringback.events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wait()`) {
		t.Fatal("the trigger could not be made")
	}
	post := func() servertest.Answer {
		return n.Do("POST /v1/events", `{"account":"acme","type":"t","subject":"s","data":0}`, "Idempotency-Key", "k")
	}
	var request sync.WaitGroup
	request.Go(func() { wantAway(t, post()) })
	servertest.Eventually(t, "the commit to wait", func() bool {
		return sql("DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()); END $$")
	})
	link.Deafen()
	sql("INSERT INTO go DEFAULT VALUES")
	servertest.Eventually(t, "the commit", func() bool { return sql("DO $$ BEGIN ASSERT EXISTS (SELECT FROM ringback.events); END $$") })
	link.Cut()
	request.Wait()
	link.Mend()
	r.Wait(1)
	awaitReady(t, n)
	post().Want(http.StatusAccepted)
	publish(n, "s", 1)
	wantInOrder(t, r, 1, 2)
}

func TestANodeThatWasGivenUpRecordsNothingStale(t *testing.T) {
	t.Parallel()
	a, link, direct := linked(t)
	r, late := servertest.NewReceiver(t), make(chan struct{})
	r.Answer(func(w http.ResponseWriter, _ servertest.Webhook) { <-late; w.WriteHeader(http.StatusGone) })
	addEndpoints(a, r, 1)
	publish(a, "", 0)
	r.Wait(1)
	r.Status(http.StatusOK)
	link.Cut()
	b := a.Join(func(n *node) { n.Config.Database = direct })
	delivery := func() wire.Delivery {
		return servertest.Decode[wire.List[wire.Delivery]](b.Do("GET /v1/deliveries", "")).Data[0]
	}
	servertest.Eventually(t, "the other node to deliver", func() bool { return delivery().Status == wire.DeliverySucceeded })
	close(late)
	link.Mend()
	settled(t, a, b)
	a.Stop() // which waits for its outcome
	if d := delivery(); d.Status != wire.DeliverySucceeded || d.LastStatusCode != http.StatusOK {
		t.Errorf("the stale 410 was recorded: %+v", d)
	}
	if publish(b, "", 1).Deliveries != 1 {
		t.Error("the stale 410 disabled the endpoint")
	}
}

func TestFilesInS3ServeAllNodesAndOutlastItsAbsence(t *testing.T) {
	t.Parallel()
	link := servertest.NewLink(t, throwaway.Bucket(t))
	a := servertest.Start(t, servertest.Postgres, func(n *node) { n.Config.Blobs = link.URL })
	b := a.Join(func(n *node) { n.Config.Data = t.TempDir() })
	acme, input, output := a.Account("acme", `{}`), servertest.Large("in"), servertest.Large("out")
	upload := func() servertest.Answer { return acme.Upload("POST /v1/jobs", servertest.File("file", "a.txt", input)) }
	j := servertest.Decode[wire.Job](upload())

	link.Cut()
	wantAway(t, upload())
	wantAway(t, a.Do("GET /readyz", ""))
	link.Mend()
	awaitReady(t, a)

	_, lease := b.Claim()
	if got := lease.Do("GET /v1/lease/input", "").Want(http.StatusOK).Body; string(got) != input {
		t.Errorf("the other node has %d bytes of input, want %d", len(got), len(input))
	}
	lease.Do("PUT /v1/lease/output", output).Want(http.StatusNoContent)
	lease.Do("POST /v1/lease/succeed", `{}`).Want(http.StatusOK)
	if got := acme.Do("GET /v1/jobs/"+j.ID+"/output", "", "Range", "bytes=1-4").Want(http.StatusPartialContent).Body; !strings.HasPrefix(output[1:], string(got)) || len(got) != 4 {
		t.Errorf("the range is %q", got)
	}
	if jobs := servertest.Decode[wire.List[wire.Job]](acme.Do("GET /v1/jobs", "")).Data; len(jobs) != 1 {
		t.Errorf("there are %d jobs, want the one that was acknowledged", len(jobs))
	}
}

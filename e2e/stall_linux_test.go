package e2e

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const clientTimeout = 2 * time.Second

func TestStalledClientsAreCutOffAndSteadyOnesAreNot(t *testing.T) {
	t.Parallel()
	_, admin := serveUnder(t, nil, "--client-timeout", clientTimeout.String(), "--lease", "5m")
	acme := admin.Account(account, `{}`)
	acme.Submit(`{}`)
	done := admin.Work(strings.Repeat("a", 32<<20), "")
	followed := acme.Submit(`{"input":"` + strings.Repeat("a", 1<<19) + `"}`)
	_, lease := admin.Claim()
	form, contentType := servertest.Form(servertest.File("file", "a", strings.Repeat("a", 8<<20)))
	contentType = "Content-Type: " + contentType

	// All stall at once, so that the test takes one timeout.
	stalled := map[string]*rawClient{}
	for what, stall := range map[string]func(*rawClient){
		"before a request":        func(*rawClient) {},
		"in the headers":          func(c *rawClient) { _, _ = io.WriteString(c, "GET /healthz HTTP/1.1\r\nHost: te") },
		"in JSON":                 func(c *rawClient) { c.send("POST /v1/jobs", 100, `{"queue"`) },
		"in an upload":            func(c *rawClient) { c.send("POST /v1/jobs", len(form), form[:1<<20], contentType) },
		"in a vendor's route":     func(c *rawClient) { c.send("POST /v1/analyses", len(form), form[:1<<20], contentType) },
		"in a page's form":        func(c *rawClient) { c.send("POST /dashboard/sign-in", 100, "key=") },
		"in a body nobody reads":  func(c *rawClient) { c.send("GET /healthz", 100, "a") },
		"in a refused body":       func(c *rawClient) { c.key = "wrong"; c.send("POST /v1/jobs", chunked, "") },
		"in a redirected request": func(c *rawClient) { c.send("POST /v1//jobs", 100, "a") },
	} {
		stalled[what] = dial(t, acme)
		stall(stalled[what])
	}
	download, stream := dial(t, acme), dial(t, acme)
	download.send("GET /v1/jobs/"+done.ID+"/output", 0, "")
	stream.send("GET /v1/jobs/"+followed.ID+"/stream", 0, "")
	poll := dial(t, acme)
	poll.send("GET /v1/jobs/"+followed.ID, 0, "", "Prefer: wait=60")

	steady := dial(t, acme)
	steady.send("POST /v1/jobs", len(form), "", contentType)
	const pieces = 40
	pace := time.NewTicker(2 * clientTimeout / pieces)
	defer pace.Stop()
	for i := range pieces {
		<-pace.C
		_, _ = io.WriteString(steady, form[i*len(form)/pieces:(i+1)*len(form)/pieces])
		lease.Do("POST /v1/lease/progress", `{"new_iteration":true}`).Want(200) // the stream has more to say
	}
	if status, text := steady.answer(); status != 202 {
		t.Errorf("an upload that took twice the timeout got %d %s", status, text)
	}

	for what, c := range stalled {
		_ = c.SetDeadline(time.Now().Add(5 * clientTimeout))
		if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a client that stalled %s still has its connection", what)
		}
	}
	// To read would end the stall, so the sign is that the server has counted the request as over.
	for _, route := range []string{"output", "stream"} {
		servertest.Eventually(t, "the unread "+route+" to be given up", func() bool {
			lease.Do("POST /v1/lease/progress", `{"new_iteration":true}`).Want(200)
			return strings.Contains(string(admin.Do("GET /metrics", "").Body), "/v1/jobs/{id}/"+route)
		})
	}
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	if status, text := poll.answer(); status != 200 || !strings.Contains(text, string(wire.JobSucceeded)) {
		t.Errorf("a long poll that outlasted the timeout got %d %.200s", status, text)
	}
}

package job_test

import (
	"slices"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// start runs a server on a fake clock, in parallel with other tests, and makes the account acme.
func start(t *testing.T, account string, options ...servertest.Option) (*servertest.Server, servertest.Caller) {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t, append(options, servertest.FakeClock)...)
	return s, s.Account("acme", account)
}

func upload(c servertest.Caller, parts ...servertest.Part) wire.Job {
	return servertest.Decode[wire.Job](c.Upload("POST /v1/jobs", parts...).Want(202))
}

func claim(c servertest.Caller, queue, body string) []wire.Claim {
	return servertest.Decode[wire.List[wire.Claim]](c.Do("POST /v1/queues/"+queue+"/claim", body)).Data
}

func list[T any](c servertest.Caller, path string) []T {
	return servertest.Decode[wire.List[T]](c.Do("GET "+path, "")).Data
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// wantEvents checks the types of a job's events, oldest first.
func wantEvents(t *testing.T, c servertest.Caller, job string, want ...string) {
	t.Helper()
	var got []string
	for _, e := range slices.Backward(list[wire.Event](c, "/v1/events?job="+job)) {
		got = append(got, e.Type)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the job's events are %v, want %v", got, want)
	}
}

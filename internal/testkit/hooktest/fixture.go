// Package hooktest is what the tests of endpoints, events and deliveries share:
// a server with one account and a receiver, and short ways to drive them.
package hooktest

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// Fixture is a server with the account acme, and a receiver.
type Fixture struct {
	*servertest.Server
	T        *testing.T
	Acme     servertest.Caller
	Receiver *servertest.Receiver
}

// Start makes the test parallel too.
func Start(t *testing.T, options ...servertest.Option) *Fixture {
	t.Helper()
	t.Parallel()
	// The receiver stops last, so that no attempt goes to a port that another test has taken since.
	f := &Fixture{T: t, Receiver: servertest.NewReceiver(t)}
	f.Server = servertest.Start(t, options...)
	f.Acme = f.Account("acme", `{}`)
	return f
}

// WithContract gives the server a folder with one contract of the operator's.
func WithContract(t *testing.T, name, source string) servertest.Option {
	return func(s *servertest.Server) {
		s.Config.Contracts = t.TempDir()
		WriteFile(t, filepath.Join(s.Config.Contracts, name+".toml"), source)
	}
}

// WithOnce offers the contract once, which abandons a delivery at its first failure.
func WithOnce(t *testing.T) servertest.Option {
	return WithContract(t, "once", "extends = 'standard'\nretry.delays = []")
}

// WriteFile writes a file or ends the test.
func WriteFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Nudge moves the clock in steps until ok. One jump would not do, since a lane
// arms its timer only after the outcome that a test has seen.
func (f *Fixture) Nudge(step time.Duration, what string, ok func() bool) {
	f.T.Helper()
	servertest.Eventually(f.T, what, func() bool {
		if ok() {
			return true
		}
		f.Clock.Advance(step)
		return false
	})
}

// Settle sends a webhook to another account, which gives one that should not be sent its chance.
func (f *Fixture) Settle() {
	f.T.Helper()
	f.Do("PUT /v1/accounts/bystander", `{}`).Want(http.StatusOK)
	url := servertest.NewReceiver(f.T).URL
	p := servertest.Decode[wire.Published](f.Do("POST /v1/events", Object(`"account":"bystander","type":"ping","data":{}`, Field("webhook_url", url))))
	f.Attempted(p.ID, 1)
}

// Hang has the receiver keep some requests open until release is called, and then answer them with a status.
func (f *Fixture) Hang(status int, which func(servertest.Webhook) bool) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	f.T.Cleanup(release)
	f.Receiver.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		if which(hook) {
			<-released
			w.WriteHeader(status)
		}
	})
	return release
}

// Outlive moves the clock until retention has removed an event.
func (f *Fixture) Outlive(event string) {
	f.T.Helper()
	f.Clock.Advance(f.Config.Retention + time.Hour)
	f.Nudge(10*time.Second, "retention", func() bool { return f.Do("GET /v1/events/"+event, "").Status == http.StatusNotFound })
}

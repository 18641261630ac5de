package delivery_test

import (
	"compress/gzip"
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// oneName resolves hooks.test to loopback, and nothing else.
type oneName struct{}

func (oneName) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if strings.TrimSuffix(host, ".") != "hooks.test" {
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func TestANameThatResolvesToLoopbackIsRefusedAtDial(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, func(s *servertest.Server) {
		s.Resolver, s.Config.AllowNetwork, s.Config.AllowHTTP = oneName{}, nil, true
	})
	named := func(host string) string { return strings.Replace(f.Receiver.URL, "127.0.0.1", host, 1) }
	f.Acme.Do("POST /v1/endpoints", hooktest.Object(hooktest.Field("url", f.Receiver.URL))).WantProblem(422, "url", "loopback", "--allow-network")
	f.Do("POST /v1/events", hooktest.EventJSON("a", `{}`, hooktest.Field("webhook_url", f.Receiver.URL))).WantProblem(422, "webhook_url", "loopback")
	errorOf := func(fields ...string) string { return f.Attempted(f.Publish("a", `{}`, fields...), 1).LastError }
	hooktest.Contains(t, "a callback", errorOf(hooktest.Field("webhook_url", named("hooks.test"))), "hooks.test resolves to a loopback address")
	hooktest.Contains(t, "an unknown name", errorOf(hooktest.Field("webhook_url", named("nowhere.test"))), "nowhere.test does not resolve")
	e := hooktest.AddEndpoint(f.Acme, named("hooks.test"))
	hooktest.Contains(t, "an endpoint", errorOf(), "resolves to a loopback address")
	f.Change(e, `"oauth2":`+hooktest.Object(hooktest.Field("token_url", named("hooks.test")), `"client_id":"c","client_secret":"s"`))
	hooktest.Contains(t, "a token URL", errorOf(), "no OAuth 2 token: hooks.test resolves to a loopback address")
	hooktest.Equal(t, "requests", len(f.Receiver.All()), 0)

	f.Change(e, `"oauth2":null`)
	f.Config.AllowNetwork = []string{"127.0.0.0/8"}
	f.Restart()
	hooktest.Equal(t, "the error once it is allowed", errorOf(), "")
}

func TestTheLogSaysWhatAReceiverAnswered(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer func(w http.ResponseWriter, ended <-chan struct{})
		status string
		says   string
	}{
		"a redirect": {func(w http.ResponseWriter, _ <-chan struct{}) {
			w.Header().Set("Location", "/moved")
			w.WriteHeader(http.StatusFound)
		}, "retrying", "302 Found with Location /moved"},
		"bytes that are not text": {func(w http.ResponseWriter, _ <-chan struct{}) { _, _ = w.Write([]byte("ok\xff\x00\x8b")) }, "succeeded", "ok"},
		"gzip": {func(w http.ResponseWriter, _ <-chan struct{}) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			defer z.Close()
			_, _ = z.Write([]byte("thank you"))
		}, "succeeded", "thank you"},
		"a body that never ends": {func(w http.ResponseWriter, ended <-chan struct{}) {
			_, _ = w.Write([]byte("so far"))
			w.(http.Flusher).Flush()
			<-ended
		}, "succeeded", "so far"},
		"no answer": {func(_ http.ResponseWriter, ended <-chan struct{}) { <-ended }, "retrying", "answer"},
	} {
		t.Run(name, func(t *testing.T) {
			f := hooktest.Start(t, servertest.FakeClock, hooktest.WithContract(t, "hasty", "extends = 'standard'\ntimeouts.answer = '1s'"))
			f.Endpoint("/", `"contract":"hasty"`)
			f.Receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) { c.answer(w, t.Context().Done()) })
			d := f.Attempted(f.Publish("a", `{}`), 1)
			said := d.Attempts[0].Error + d.Attempts[0].Response
			hooktest.Equal(t, "status", string(d.Status), c.status)
			hooktest.Contains(t, "the attempt", said, c.says)
			hooktest.Equal(t, "readable", utf8.ValidString(said) && !strings.Contains(said, "\x00"), true)
			hooktest.Equal(t, "requests", len(f.Receiver.Wait(1)), 1)
		})
	}
}

func TestAClosedIdleConnectionCostsNoAttempt(t *testing.T) {
	f := hooktest.Start(t)
	f.Endpoint("/")
	for range 5 {
		hooktest.Equal(t, "status", f.Attempted(f.Publish("a", `{}`), 1).Status, "succeeded")
		f.Receiver.CloseClientConnections()
	}
}

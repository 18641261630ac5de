package cli

import (
	"bytes"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/webhook"
)

const anyURL = `http://127\.0\.0\.1:\d+/`

func TestListenVerifiesAnEndpointAddedLater(t *testing.T) {
	t.Parallel()
	_, operator, customer := startServer(t)
	listen := customer.start("listen", "--listen", "127.0.0.1:0")
	url := listen.await(anyURL)
	operator.ok("publish", "--account", "acme", "called.back", "--webhook-url", url+"callback")
	listen.await(`verified +/callback\n +\{"id".*called.back`)
	customer.ok("endpoints", "create", url+"hooks", "--contract", "svix")
	operator.ok("publish", "--account", "acme", "a.b", "{\"text\":\"\u009b2J\"}")
	listen.await(`verified +/hooks\n +\{"text":"\\u009b2J"\}\n`)

	answer, err := http.Post(url, "text/plain", strings.NewReader("\x1b[2J\xff"))
	if err != nil || answer.Body.Close() != nil || answer.StatusCode != http.StatusUnauthorized {
		t.Errorf("an unsigned request got %v, %v", answer, err)
	}
	listen.await(`refused +/ +no header holds a signature.*\n +\\u001b\[2J`)
	customer.refused("choose another address", "listen", "--listen", strings.Trim(url, "htp:/"))
	listen.stop()
}

func TestListenWithASecretRefusesAnother(t *testing.T) {
	t.Parallel()
	s, operator, _ := startServer(t)
	listen := user{Caller: s.As(""), t: t}.start("listen", "--listen", "127.0.0.1:0", "--json", "--secret", webhook.NewSecret())
	operator.ok("publish", "--account", "acme", "a.b", "--webhook-url", listen.await(anyURL))
	listen.await(`\{"result":"refused","path":"/","detail":"no signature matches`)
	listen.stop()
}

func typesOf(t *testing.T, hooks []servertest.Webhook) (types []string) {
	for _, hook := range hooks {
		types = append(types, decode[struct {
			Type string `json:"type"`
		}](t, string(hook.Body)).Type)
	}
	return types
}

func TestForwardResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	_, operator, customer := startServer(t)
	laptop, state := servertest.NewReceiver(t), filepath.Join(t.TempDir(), "new", "state")
	publish := func(types ...string) {
		for _, name := range types {
			operator.ok("publish", "--account", "acme", name)
		}
	}
	forward := func(more ...string) *running {
		r := customer.start(append([]string{"listen", "--forward", laptop.URL, "--state", state}, more...)...)
		r.await("forwarding")
		return r
	}
	publish("old.1", "old.2")
	first := forward()
	publish("a")
	first.await("forwarded +a +200")
	first.stop()
	publish("b", "c")
	second := forward()
	second.await("forwarded +c")
	second.stop()
	forward("--since", "1h").await("forwarded +c")

	if got := typesOf(t, laptop.All()); !slices.Equal(got, []string{"a", "b", "c", "old.1", "old.2", "a", "b", "c"}) {
		t.Errorf("the laptop got %q", got)
	}
}

func TestForwardSendsWhatTheServerSendsUnderTheOperatorsContract(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t, func(s *servertest.Server) { s.Config.Contracts = "../../examples/contracts" })
	operator.ok("accounts", "set", "acme", "--contract", "acme")
	operator.ok("publish", "--account", "acme", "the.only.old.one")
	laptop, callback := servertest.NewTap(t), servertest.NewTap(t)
	listen := customer.start("listen", "--forward", strings.TrimPrefix(laptop.URL, "http://"), "--state", filepath.Join(t.TempDir(), "state"))
	listen.await("under the contract acme")
	customer.Submit(`{"webhook_url":"` + callback.URL + `"}`)
	s.Work("out", `{"result":{"pages":3}}`)
	listen.await(`(?s)^\S+ +skipped +job.queued.*forwarded +document.ready`)

	got, want := laptop.Wait(1)[0], callback.Wait(1)[0]
	verifier, _ := webhook.NewStandard(strings.TrimSpace(customer.ok("accounts", "secret")))
	if err := verifier.Verify(got.Header, got.Body); err != nil || !bytes.Equal(got.Body, want.Body) || got.Header.Get("User-Agent") != "Acme-Webhooks/1" {
		t.Errorf("%v: forwarded %s, and the server sent %s", err, got.Body, want.Body)
	}
	for _, name := range callback.HeaderNames() {
		if !slices.Contains(laptop.HeaderNames(), name) {
			t.Errorf("there is no header spelt %s among %q", name, laptop.HeaderNames())
		}
	}
}

func TestForwardWaitsForEitherServerAndGivesUpOnlyOnAnswers(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t)
	laptop := servertest.NewUnstartedReceiver(t)
	address := laptop.Listener.Addr().String()
	laptop.Listener.Close()
	listen := customer.start("listen", "--forward", address, "--attempts", "2", "--state", filepath.Join(t.TempDir(), "state"))
	listen.await("forwarding")
	operator.ok("publish", "--account", "acme", "a")
	listen.await("waiting for your server")

	var err error
	if laptop.Listener, err = net.Listen("tcp", address); err != nil {
		t.Fatal(err)
	}
	laptop.Status(http.StatusInternalServerError)
	laptop.Start()
	listen.await("500 Internal Server Error; giving up after attempt 2")

	laptop.Status(http.StatusOK)
	s.Config.Listen = strings.TrimPrefix(s.URL(), "http://")
	s.Stop()
	listen.await("the server is away")
	s.Resume()
	operator.ok("publish", "--account", "acme", "b")
	listen.await("forwarded +b")
	if got := typesOf(t, laptop.All()); !slices.Equal(got, []string{"a", "a", "b"}) {
		t.Errorf("the laptop got %q", got)
	}
}

func TestForwardGoesOnAfterRetention(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t, servertest.FakeClock, func(s *servertest.Server) { s.Config.Retention = time.Minute })
	laptop := servertest.NewReceiver(t)
	args := []string{"listen", "--forward", laptop.URL, "--state", filepath.Join(t.TempDir(), "state")}
	operator.ok("publish", "--account", "acme", "before")
	first := customer.start(args...)
	first.await("forwarding")
	first.stop()
	operator.ok("publish", "--account", "acme", "removed")
	s.AdvanceUntil("retention", time.Minute, func() bool { return !bytes.Contains(customer.Do("GET /v1/events", "").Body, []byte("removed")) })
	operator.ok("publish", "--account", "acme", "kept")
	customer.start(args...).await(`(?s)forwarded +kept.*retention has removed`)

	// A file that is something else must not be written over.
	notes := save(t, "notes.txt", "my notes")
	misled := customer.start("listen", "--forward", laptop.URL, "--state", notes)
	if misled.await("holds no place in the feed"); misled.wait() != 1 {
		t.Errorf("exit code %d", misled.wait())
	}
	wantFile(t, notes, "my notes")
}

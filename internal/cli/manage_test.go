package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAccountsChangeOnlyWhatTheirFlagsName(t *testing.T) {
	s, operator, customer := startServer(t)
	secret := customer.ok("accounts", "secret")
	// These are settings of other commands.
	t.Setenv("RINGBACK_SECRET", "whsec_b3RoZXI=")
	t.Setenv("RINGBACK_CONTRACT", "svix")
	operator.ok("accounts", "set", "acme", "--name", "Acme\u202e Inc", "--quota", "10/month", "--max-running", "2", "--max-unfinished", "5", "--disabled")
	operator.ok("accounts", "set", "acme", "--max-running", "none", "--enabled")
	customer.Submit(`{}`)
	s.Work("out", `{"units":7}`)

	wantMatch(t, operator.ok("accounts", "list"), `^ID +CONTRACT +QUOTA .*\nacme +standard +1/10/month +5 +- +\S+KiB +false +Acme\\u202e Inc\n$`)
	if a := decode[wire.Account](t, customer.ok("accounts", "show", "--json")); a.Name != "Acme\u202e Inc" || customer.ok("accounts", "secret") != secret {
		t.Errorf("the account is %+v", a)
	}
	wantMatch(t, operator.ok("accounts", "usage", "--since", "1d"), `acme +default +\S+ +1 +7\n`)
	wantMatch(t, customer.ok("accounts", "usage", "--csv"), `^account,queue,day,jobs,units\nacme,default,\S+,1,7\n$`)
	wantMatch(t, customer.ok("accounts", "rotate", "--algorithm", "ed25519"), `^whpk_\S+\n$`)
	wantMatch(t, operator.ok("accounts", "portal", "acme"), `^http://\S+\n$`)

	operator.refused("1000/month", "accounts", "set", "acme", "--quota", "lots")
	operator.refused("is no time", "accounts", "usage", "--since", "yesterday")
	customer.refused("only an admin key", "accounts", "set", "acme", "--quota", "none")
	operator.refused("--yes", "accounts", "delete", "acme")
	operator.ok("accounts", "delete", "acme", "--yes")
	operator.refused(`no account "acme"`, "accounts", "show", "acme")
}

func TestKeys(t *testing.T) {
	t.Parallel()
	s, operator, _ := startServer(t)
	holder := user{Caller: s.As("\ufeff" + operator.ok("keys", "create", "--account", "acme", "--name", "new", "--expires-at", "2d")), t: t}
	holder.ok("jobs", "list")
	key := decode[[]wire.Key](t, operator.ok("keys", "list", "--json", "--limit", "1"))[0]
	if left := time.Until(key.ExpiresAt.Time); key.Name != "new" || left.Round(time.Hour) != 48*time.Hour {
		t.Errorf("the key is %+v", key)
	}
	wantMatch(t, operator.ok("keys", "list"), key.ID+` +account +acme `)
	operator.ok("keys", "revoke", key.ID)
	holder.refused("revoked", "jobs", "list")
}

func TestEndpoints(t *testing.T) {
	t.Parallel()
	_, operator, customer := startServer(t)
	receiver := servertest.NewReceiver(t)
	e := decode[wire.Endpoint](t, customer.ok("endpoints", "create", receiver.URL, "--json", "--types", "a.*,b", "-H", "X-Team: a, b", "--ordered", "--filter", "true"))
	customer.ok("endpoints", "test", e.ID)
	if got := receiver.Wait(1)[0].Header.Get("X-Team"); got != "a, b" || customer.ok("endpoints", "secret", e.ID) != e.Secret+"\n" {
		t.Errorf("the header is %q", got)
	}
	customer.ok("endpoints", "pause", e.ID)
	wantMatch(t, customer.ok("endpoints", "list"), e.ID+` +acme +paused +a\.\*,b +`+receiver.URL)
	customer.ok("endpoints", "resume", e.ID)

	customer.ok("endpoints", "update", e.ID, "--types", "", "--filter", "", "--disabled", "--endpoint-url", receiver.URL+"/new")
	if e = decode[wire.Endpoint](t, customer.ok("endpoints", "show", e.ID, "--json")); e.Types != nil || e.Filter != "" || !e.Ordered || len(e.Headers) != 1 {
		t.Errorf("the endpoint is %+v", e)
	}
	operator.stdin = "\ufeff{\"b\":1.50,\r\n\"a\":\"\\u00e9\"}\r\n"
	operator.ok("publish", "--account", "acme", "missed", "-")
	customer.ok("endpoints", "update", e.ID, "--enabled")
	customer.ok("endpoints", "recover", e.ID, "--since", "1h")
	if got := receiver.Wait(2)[1]; got.Path != "/new" || !strings.HasSuffix(string(got.Body), `"data":{"b":1.50,"a":"\u00e9"}}`) {
		t.Errorf("%s got %s", got.Path, got.Body)
	}

	if customer.ok("endpoints", "rotate", e.ID) == e.Secret+"\n" {
		t.Error("the secret is as before")
	}
	customer.ok("endpoints", "delete", e.ID)
	customer.refused("no endpoint", "endpoints", "show", e.ID)
}

func TestJobsListsPageAndSayWhenTheyStop(t *testing.T) {
	t.Parallel()
	_, operator, customer := startServer(t)
	var last wire.Job
	for range 51 {
		last = customer.Submit(`{}`)
	}
	listed := customer.start("jobs", "list")
	if listed.wait(); strings.Count(listed.stdout.String(), "\n") != 51 || !strings.Contains(listed.stderr.String(), "--all") {
		t.Error("want a heading, 50 jobs and a note")
	}
	if all := decode[[]wire.Job](t, customer.ok("jobs", "list", "--all", "--json")); len(all) != 51 {
		t.Errorf("--all gives %d jobs", len(all))
	}
	wantMatch(t, operator.ok("jobs", "queues"), `default +51 +0 `)
	wantMatch(t, customer.ok("jobs", "cancel", last.ID), `status +canceled\n`)
	wantMatch(t, customer.ok("jobs", "list", "--status", "canceled"), `^ID .*\n`+last.ID+`.*\n$`)
	customer.refused("canceled", "jobs", "wait", last.ID)
	customer.ok("jobs", "delete", last.ID)
	customer.refused("no job", "jobs", "show", last.ID)
	customer.refused("--status: must be", "jobs", "list", "--status", "done")
	customer.refused("check that --url", "jobs", "list", "--url", notFound(t))
}

func notFound(t *testing.T) string {
	other := servertest.NewReceiver(t)
	other.Status(http.StatusNotFound)
	return other.URL
}

func TestDeliveriesTailShowsEachAttemptOnce(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t, servertest.FakeClock)
	receiver := servertest.NewReceiver(t)
	receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		http.Error(w, "\x1b]0;title\x07", http.StatusBadGateway)
	})
	customer.ok("endpoints", "create", receiver.URL)
	operator.ok("publish", "--account", "acme", "early")
	receiver.Wait(1)

	tail := customer.start("deliveries", "tail")
	id := strings.Fields(tail.await(`\S+  retrying   #1  acme  early .* 502\n`))[0]
	shown := customer.ok("deliveries", "show", id)
	wantMatch(t, shown, `(?s)body +\{"id".*\n1 .* 502 `)
	wantMatch(t, shown, `^[ -~\n\x{fffd}]*$`)

	receiver.Status(http.StatusOK)
	s.Clock.Advance(2 * time.Second) // so that the first delivery is no longer among the new ones
	operator.ok("publish", "--account", "acme", "late")
	tail.await(`succeeded  #1  acme  late`)
	customer.ok("deliveries", "replay", id)
	tail.await(id + `  succeeded  #2  acme  early`)
	operator.ok("publish", "--account", "acme", "last")
	tail.await(`last`)
	if tail.stop(); strings.Count(tail.stdout.String(), "\n") != 4 {
		t.Error("want four lines")
	}

	wantMatch(t, customer.ok("deliveries", "list", "--type", "early"), `^ID .*\n`+id+` +acme +early +succeeded +2 .* 200\n$`)
	wantMatch(t, customer.ok("deliveries", "replay", "--since", "2027-01-01", "--status", "succeeded", "--dry-run"), `count +3\n`)
	customer.refused("--since", "deliveries", "replay")
}

package endpoint_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheEndpointsPageRuns(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := hooktest.Start(t)
	out := f.Bash(hooktest.ShellOf(t, "endpoints.md"), "TOKEN_URL="+issuer.URL)
	for _, part := range []string{"//user:***@", "BEGIN CERTIFICATE", "whpk_", "disabled on request"} {
		hooktest.Contains(t, "output", out, part)
	}
	hooktest.Equal(t, "endpoints left", len(hooktest.Get[wire.List[wire.Endpoint]](f, "/v1/endpoints").Data), 0)
}

func TestMovingFromSvixKeepsACustomersSecret(t *testing.T) {
	f := hooktest.Start(t)
	const oldSecret = "whsec_YS1zZWNyZXQtb2YtMjQtYnl0ZXMuLi4u"
	page := func(done bool, item ...string) string {
		return fmt.Sprintf(`{"data":[%s],"iterator":"a+b","done":%t}`, hooktest.Object(item...), done)
	}
	url := hooktest.Field("url", f.Receiver.URL)
	answers := map[string]string{ // by path and iterator
		"app":                             page(false, `"id":"app_1","name":"No uid"`),
		"app a+b":                         page(true, `"id":"app_2","uid":"acme","name":"Acme"`),
		"app/app_1/endpoint":              `{"data":[],"iterator":null,"done":true}`,
		"app/app_2/endpoint":              page(false, `"id":"ep_1","description":"","filterTypes":["invoice.paid"],"throttleRate":9`, url),
		"app/app_2/endpoint a+b":          page(true, `"id":"ep_2","description":"","channels":["eu"]`, url),
		"app/app_2/endpoint/ep_1/secret":  hooktest.Object(hooktest.Field("key", oldSecret)),
		"app/app_2/endpoint/ep_2/secret":  hooktest.Object(hooktest.Field("key", hooktest.KnownSecret)),
		"app/app_2/endpoint/ep_1/headers": `{"headers":{"X-Team":"blue"},"sensitive":[]}`,
		"app/app_2/endpoint/ep_2/headers": `{"headers":{},"sensitive":[]}`,
	}
	svix := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[strings.TrimSpace(strings.TrimPrefix(r.URL.Path, "/api/v1/")+" "+r.FormValue("iterator"))]
		if !ok || r.Header.Get("Authorization") != "Bearer token" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	}))
	defer svix.Close()

	steps := hooktest.ShellOf(t, "moving-from-svix.md")
	f.Bash(append(steps[:1:1], steps...), "SVIX_URL="+svix.URL, "SVIX_TOKEN=token") // the copy twice
	hooktest.Equal(t, "contract", hooktest.Get[wire.Account](f, "/v1/accounts/app_1").Contract, "svix")
	endpoints := hooktest.Get[wire.List[wire.Endpoint]](f, "/v1/endpoints").Data
	hooktest.Equal(t, "endpoints", len(endpoints), 2)
	hooktest.Equal(t, "the one with channels is paused", endpoints[0].Paused, true)
	hooktest.Equal(t, "rate limit", endpoints[1].RateLimit, 9)

	w := f.Receiver.Wait(1)[0]
	hooktest.Equal(t, "body", string(w.Body), `{"amount":1200}`)
	hooktest.Equal(t, "header", w.Header.Get("X-Team"), "blue")
	hooktest.Equal(t, "verified", hooktest.VerifyStandard(oldSecret, w), nil)
	for _, name := range []string{"Id", "Timestamp", "Signature"} {
		hooktest.Equal(t, "Svix-"+name, w.Header.Get("Svix-"+name), w.Header.Get("Webhook-"+name))
	}
}

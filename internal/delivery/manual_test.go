package delivery_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// shellOf returns the shell blocks of a page of the manual.
func shellOf(t *testing.T, page string) (blocks []string) {
	t.Helper()
	source, err := os.ReadFile("../../docs/" + page)
	equal(t, "reading "+page, err, nil)
	for _, match := range shellBlock.FindAllStringSubmatch(string(source), -1) {
		blocks = append(blocks, match[1])
	}
	equal(t, page+" has examples", len(blocks) > 0, true)
	return blocks
}

// bash runs blocks as one script, in which any answer but a 2xx is a failure, and returns its output.
func (f *fixture) bash(blocks []string, env ...string) string {
	f.t.Helper()
	for _, tool := range []string{"bash", "curl", "jq", "openssl"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "" {
			f.t.Fatal(err)
		} else if err != nil {
			f.t.Skip(err)
		}
	}
	const strict = "set -euo pipefail\ncurl() { command curl -q -S --fail-with-body \"$@\"; }\n"
	cmd := exec.CommandContext(f.t.Context(), "bash", "-c", strict+strings.Join(blocks, ""))
	cmd.Dir = f.t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "URL=" + f.URL(), "ADMIN_KEY=" + f.Key, "KEY=" + f.acme.Key, "HOOK=" + f.receiver.URL}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

func TestTheEventsPageRuns(t *testing.T) {
	f := start(t)
	contains(t, "output", f.bash(shellOf(t, "events.md")), "An invoice was paid in full.")
	equal(t, "events", len(f.events("")), 4)
	contains(t, "the callback", string(f.receiver.Wait(1)[0].Body), "export.ready")
}

func TestTheEndpointsPageRuns(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := start(t)
	out := f.bash(shellOf(t, "endpoints.md"), "TOKEN_URL="+issuer.URL)
	for _, part := range []string{"//user:***@", "BEGIN CERTIFICATE", "whpk_", "disabled on request"} {
		contains(t, "output", out, part)
	}
	equal(t, "endpoints left", len(get[wire.List[wire.Endpoint]](f, "/v1/endpoints").Data), 0)
}

func TestTheDeliveriesPageRunsAndItsSignatureIsTheRealOne(t *testing.T) {
	f := start(t)
	blocks := shellOf(t, "deliveries.md")
	f.bash(blocks)
	w := f.receiver.Wait(1)[0]
	secret := get[wire.Endpoint](f, "/v1/endpoints/"+f.deliveries("")[0].Endpoint).Secret
	signature := f.bash([]string{blocks[1], `signature "$ID" "$TIME" "$BODY"`},
		"SECRET="+secret, "ID="+idOf(w), "TIME="+w.Header.Get("Webhook-Timestamp"), "BODY="+string(w.Body))
	equal(t, "signature", strings.TrimSpace(signature), w.Header.Get("Webhook-Signature"))
}

func TestMovingFromSvixKeepsACustomersSecret(t *testing.T) {
	f := start(t)
	const oldSecret = "whsec_YS1zZWNyZXQtb2YtMjQtYnl0ZXMuLi4u"
	page := func(done bool, item ...string) string {
		return fmt.Sprintf(`{"data":[%s],"iterator":"a+b","done":%t}`, object(item...), done)
	}
	url := field("url", f.receiver.URL)
	answers := map[string]string{ // by path and iterator
		"app":                             page(false, `"id":"app_1","name":"No uid"`),
		"app a+b":                         page(true, `"id":"app_2","uid":"acme","name":"Acme"`),
		"app/app_1/endpoint":              `{"data":[],"iterator":null,"done":true}`,
		"app/app_2/endpoint":              page(false, `"id":"ep_1","description":"","filterTypes":["invoice.paid"],"throttleRate":9`, url),
		"app/app_2/endpoint a+b":          page(true, `"id":"ep_2","description":"","channels":["eu"]`, url),
		"app/app_2/endpoint/ep_1/secret":  object(field("key", oldSecret)),
		"app/app_2/endpoint/ep_2/secret":  object(field("key", knownSecret)),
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

	steps := shellOf(t, "moving-from-svix.md")
	f.bash(append(steps[:1:1], steps...), "SVIX_URL="+svix.URL, "SVIX_TOKEN=token") // the copy twice
	equal(t, "contract", get[wire.Account](f, "/v1/accounts/app_1").Contract, "svix")
	endpoints := get[wire.List[wire.Endpoint]](f, "/v1/endpoints").Data
	equal(t, "endpoints", len(endpoints), 2)
	equal(t, "the one with channels is paused", endpoints[0].Paused, true)
	equal(t, "rate limit", endpoints[1].RateLimit, 9)

	w := f.receiver.Wait(1)[0]
	equal(t, "body", string(w.Body), `{"amount":1200}`)
	equal(t, "header", w.Header.Get("X-Team"), "blue")
	equal(t, "verified", verifyStandard(oldSecret, w), nil)
	for _, name := range []string{"Id", "Timestamp", "Signature"} {
		equal(t, "Svix-"+name, w.Header.Get("Svix-"+name), w.Header.Get("Webhook-"+name))
	}
}

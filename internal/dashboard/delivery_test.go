package dashboard_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestCopyAsCurlSendsTheSameBytesAndRunsNothingElse(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	s, receiver := servertest.Start(t), servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	withPassword := strings.Replace(receiver.URL, "//", "//user:the-password@", 1)
	endpoint := addEndpoint(acme, `{"url":"`+withPassword+`/a'b$(id)[1]?c={d,e}","headers":{"X-Token":"the-token"}}`)
	v, b := signIn(t, s, acme.Key), newBrowser(t)
	b.open(portalLink(acme, "me", ""))
	for i, data := range []string{
		"{\r\n\t\"a\": \"'; touch made; '$(touch made) `touch made` \\\\ !! %s </pre> ü\"}",
		`"` + strings.Repeat("it's long ", 20_000) + `"`,
	} {
		event := publish(s, "acme", "a.b", data)
		path := "/deliveries/" + await(t, acme, "status=succeeded&event="+event.ID, 1)[0].ID
		v.get(path).want(200, "X-Token: ********", "Authorization: ********").without("the-token", "the-password", endpoint.Secret)

		b.open(s.URL() + "/dashboard" + path)
		b.until("watch the clipboard", "", `return navigator.clipboard.writeText = async (text) => window.copied = text`)
		b.click("Copy as curl")
		b.see("Copied")
		shell := exec.CommandContext(t.Context(), "sh")
		shell.Dir, shell.Env, shell.Stdin = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}, strings.NewReader(b.value("window.copied"))
		if out, err := shell.CombinedOutput(); err != nil || len(must(os.ReadDir(shell.Dir))(t)) > 0 {
			t.Fatalf("the command failed (%v) or made a file: %s", err, out)
		}
		all := receiver.Wait(2*i + 2)
		sent, copied := all[2*i], all[2*i+1]
		if copied.Path != sent.Path || !bytes.Equal(copied.Body, sent.Body) {
			t.Errorf("curl sent %s %.200q, and Ringback %s %.200q", copied.Path, copied.Body, sent.Path, sent.Body)
		}
		if err := must(standardwebhooks.NewWebhook(endpoint.Secret))(t).Verify(copied.Body, copied.Header); err != nil {
			t.Errorf("curl's request does not verify: %v", err)
		}
	}
}

// The causes go by the words of real errors, so each is provoked.
func TestFailuresAreExplained(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	receiver.Answer(func(w http.ResponseWriter, h servertest.Webhook) {
		var status int
		if _, err := fmt.Sscanf(h.Path, "/%d", &status); err != nil {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
	})
	untrusted := servertest.NewUnstartedReceiver(t)
	untrusted.StartTLS()
	closed := httptest.NewServer(nil)
	causes := map[string]string{
		receiver.URL + "/301": "answered with a redirect", receiver.URL + "/401": "refused access", receiver.URL + "/405": "does not take POST",
		receiver.URL + "/410": "asked for no more", receiver.URL + "/429": "limiting requests", receiver.URL + "/500": "failed while handling",
		receiver.URL + "/crash": "The connection broke", untrusted.URL: "certificate is not trusted", closed.URL: "Nothing is listening",
		strings.Replace(receiver.URL, "http", "https", 1): "No secure connection",
	}
	for address := range causes {
		addEndpoint(acme, `{"url":"`+address+`"}`)
	}
	closed.Close()
	publish(s, "acme", "a.b", `{}`)
	await(t, acme, "status=pending", 0)
	v := signIn(t, s, acme.Key)
	for _, d := range await(t, acme, "", len(causes)) {
		v.get("/deliveries/"+d.ID).want(200, causes[d.URL])
		if d.Status == wire.DeliveryRetrying {
			v.do("POST /endpoints/"+d.Endpoint+"/delete", "").want(200, "The endpoint was deleted")
			await(t, acme, "status=abandoned&endpoint="+d.Endpoint, 1)
			v.get("/deliveries/"+d.ID).want(200, "deleted before this could be sent").without(`id="replay"`)
		}
	}
}

func TestTheLogFindsAnyIdAndFilters(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Clock.Advance(time.Hour)
	other := addEndpoint(s.owner, `{"url":"`+s.receiver.URL+`","types":["later"]}`)
	publish(s.Server, "owner", "later", `{}`)
	await(t, s.owner, "type=later&status=succeeded", 2)
	v, all := signIn(t, s.Server, s.Key), len(deliveries(s.owner, ""))
	for query, want := range map[string]int{
		"": all, "id=owner": all, "account=owner": all, "account=nobody": 0, "id=nothing": 0,
		"id=+" + strings.ToUpper(s.ids["deliveries"]): 1, "id=" + s.ids["events"]: 1, "id=" + s.ids["jobs"]: 3, "id=" + other.ID: 1,
		"id=" + s.ids["jobs"] + "&type=job.queued": 1, "endpoint=" + other.ID: 1, "type=later": 2,
		"status=succeeded": all - 1, "since=2027-03-10T12:30": 2, "until=2027-03-10T12:30": all - 2,
	} {
		if got := strings.Count(v.get("/deliveries?"+query).want(200).HTML, `class="row"`); got != want {
			t.Errorf("%q finds %d deliveries, want %d", query, got, want)
		}
	}
	v.get("/deliveries?since=yesterday").want(422, "Must be a date and a time")

	s.owner.Do("DELETE /v1/endpoints/"+s.endpoint.ID, "").Want(204)
	unsent := publish(s.Server, "owner", "unwanted", `{}`)
	why := v.get("/deliveries?id="+unsent.ID).want(200, "no such deliveries").find(`href="/dashboard(\S+)">See why`)
	v.get(why).want(200, "not among those it asked for")

	for range 50 {
		publish(s.Server, "owner", "later", `{}`)
	}
	older := v.get("/deliveries?type=later").find(`href="(\S+)">Older`)
	if got := strings.Count(v.get("/deliveries"+older).want(200, "Newest").HTML, `class="row"`); got != 2 {
		t.Errorf("the second page has %d deliveries, want 2", got)
	}
}

// confirm posts the hidden fields of a page that has counted.
func confirm(v *visitor, path string, counted page) page {
	v.t.Helper()
	form := url.Values{}
	for _, name := range []string{"account", "status", "type", "endpoint", "since", "until", "once"} {
		form.Set(name, counted.find(`type="hidden" name="`+name+`" value="(.*?)"`))
	}
	return v.do("POST "+path, form.Encode())
}

func TestBulkReplayAndRecoverCountFirstAndThenShowProgress(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	endpoint := "/endpoints/" + addEndpoint(acme, `{"url":"`+receiver.URL+`"}`).ID
	v := signIn(t, s, acme.Key)
	finished := func(started page, words string) {
		t.Helper()
		path := strings.TrimPrefix(started.want(200, "back in line").URL.Path, "/dashboard")
		servertest.Eventually(t, "the replay", func() bool { return strings.Contains(v.get(path).text(), "has finished") })
		v.get(path).want(200, words)
	}
	for _, eventType := range []string{"a", "a", "b"} {
		publish(s, "acme", eventType, `{}`)
	}
	await(t, acme, "status=succeeded", 3)

	v.get("/replay").want(200).without("will be sent")
	v.get("/replay?since=").want(422, "Required")
	counted := v.get("/replay?status=succeeded&type=a&since=2027-03-10T00:00").want(200, "2 deliveries will be sent")
	s.Clock.Advance(time.Second)
	publish(s, "acme", "a", `{}`) // after the count
	if got := await(t, acme, "status=succeeded", 4); len(receiver.All()) != len(got) {
		t.Fatal("counting has sent something")
	}
	finished(confirm(v, "/replay", counted), "2 of 2 deliveries")
	receiver.Wait(6)
	await(t, acme, "status=succeeded", 4)

	acme.Do("PATCH /v1"+endpoint, `{"disabled":true}`).Want(200)
	publish(s, "acme", "missed", `{}`)
	v.do("POST "+endpoint+"/state", "to=enabled").want(200, "Recover to send it what it missed")
	counted = v.get(endpoint+"/recover?since=2027-03-10T00:00").want(200, "1 delivery will be sent")
	finished(confirm(v, endpoint+"/recover", counted), "1 of 1 delivery")
	await(t, acme, "status=succeeded&type=missed", 1)
}

func TestBulkReplaySendsOnlyWhatThePageShows(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	receiver := servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	addEndpoint(acme, `{"url":"`+receiver.URL+`"}`)
	for range 3 {
		publish(s, "acme", "a", `{}`)
	}
	one := await(t, acme, "status=succeeded", 3)[0]
	signIn(t, s, acme.Key).get("/deliveries?id=" + one.ID).want(200).without("Bulk replay")

	b := operatorAt(t, s, "/deliveries?status=succeeded&id="+one.Event)
	b.click("Bulk replay")
	b.click("Count")
	b.see("1 delivery will be sent")
	b.fill("Type", "a")
	b.until("lose", "will be sent", `return !document.body.innerText.includes(text)`)
	b.click("Count")
	b.click("Send 1 delivery")
	b.see("1 of 1 delivery")
}

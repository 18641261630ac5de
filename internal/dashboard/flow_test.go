package dashboard_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/webhook"
	"github.com/ringback-dev/ringback/wire"
)

// portal opens a browser on the portal link of the account "acme".
func portal(t *testing.T, s *servertest.Server) *browser {
	t.Helper()
	b := newBrowser(t)
	b.open(portalLink(s.Caller, "acme", `{"expires_in":604800}`))
	return b
}

func addEndpoint(c servertest.Caller, fields string) wire.Endpoint {
	return servertest.Decode[wire.Endpoint](c.Do("POST /v1/endpoints", fields))
}

func publish(s *servertest.Server, account, eventType, data string) wire.Published {
	return servertest.Decode[wire.Published](s.Do("POST /v1/events", `{"account":"`+account+`","type":"`+eventType+`","data":`+data+`}`))
}

func deliveries(c servertest.Caller, query string) []wire.Delivery {
	return servertest.Decode[wire.List[wire.Delivery]](c.Do("GET /v1/deliveries?"+query, "")).Data
}

// await returns the deliveries that match, once there are n.
func await(t *testing.T, c servertest.Caller, query string, n int) (found []wire.Delivery) {
	t.Helper()
	servertest.Eventually(t, "deliveries with "+query, func() bool { found = deliveries(c, query); return len(found) == n })
	return found
}

func TestACustomerFindsAndFixesAWrongURL(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	s.Account("acme", `{}`)
	s.Do("PUT /v1/event-types/invoice.paid", `{"description":"An invoice was paid."}`).Want(200)
	receiver.Answer(func(w http.ResponseWriter, h servertest.Webhook) {
		if h.Path != "/hooks" {
			http.Error(w, "Cannot POST "+h.Path, http.StatusNotFound)
		}
	})
	b := portal(t, s)
	if address := b.value("location.href"); address != s.URL()+"/dashboard/deliveries" {
		t.Errorf("the portal link has led to %s", address)
	}
	b.see("No deliveries yet")

	b.click("Add an endpoint")
	b.fill("URL", "ftp://example.com/hook")
	b.fill("Description", "Billing")
	b.click("invoice.paid")
	b.click("Add the endpoint")
	b.until("be in the marked field", "url", `return document.activeElement.matches("[aria-invalid]") && document.activeElement.name === text`)
	b.wantField("URL", "ftp://example.com/hook")
	b.wantField("Description", "Billing")
	b.fill("URL", receiver.URL+"/hook")
	b.click("Add the endpoint")
	b.see("The endpoint was added")

	b.click("Deliveries")
	b.see("No deliveries yet")
	publish(s, "acme", "invoice.created", `{}`)
	publish(s, "acme", "invoice.paid", `{"amount":4200}`)
	b.see("Retrying", "404 Not Found") // with no reload
	b.click("invoice.paid")
	b.see("Your server has nothing at this path", "Cannot POST /hook", `"amount": 4200`, "webhook-signature: v1,")

	b.click("Edit the endpoint")
	b.fill("URL", receiver.URL+"/hooks")
	b.click("Save")
	b.see("It will go to " + receiver.URL + "/hooks")
	b.click("Retry now")
	b.see("Succeeded", "200 OK")

	if got := receiver.All(); len(got) != 2 || got[1].Path != "/hooks" || !bytes.Equal(got[0].Body, got[1].Body) {
		t.Errorf("the receiver has had %q", got)
	}
}

func TestACustomerRotatesTheSecret(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t), servertest.NewReceiver(t)
	endpoint := addEndpoint(s.Account("acme", `{}`), `{"url":"`+receiver.URL+`"}`)
	b := portal(t, s)
	b.click("Endpoints")
	b.click(receiver.URL)
	b.click("Signing secret")
	b.see("verify.mjs")
	if strings.Contains(b.value("document.body.innerHTML"), endpoint.Secret) {
		t.Error("the secret is on the page before it is revealed")
	}
	b.click("Reveal")
	b.see(endpoint.Secret)
	b.click("Python")
	b.see("def verify(")

	b.choose("The old secret signs too for", "0")
	b.click("Rotate the secret")
	b.click("Rotate now")
	b.see("The secret was rotated")
	b.until("watch the clipboard", "", `return addEventListener("copy", () => window.copied = String(getSelection())), delete Navigator.prototype.clipboard`)
	b.click("Copy")
	b.see("Copied")
	rotated := b.value("window.copied")

	b.click(receiver.URL)
	b.click("Send a test event")
	b.see("200 OK")
	got := receiver.Wait(1)[0]
	if err := must(standardwebhooks.NewWebhook(rotated))(t).Verify(got.Body, got.Header); err != nil {
		t.Errorf("the new secret does not verify: %v", err)
	}
	if must(standardwebhooks.NewWebhook(endpoint.Secret))(t).Verify(got.Body, got.Header) == nil {
		t.Error("the old secret still verifies")
	}
}

func TestACustomerFollowsAJobToItsDownload(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	acme := s.Account("acme", `{"quota":{"jobs":5,"period":"month"}}`)
	addEndpoint(acme, `{"url":"`+receiver.URL+`"}`)
	for _, name := range []string{"mistake.pdf", "report.pdf"} {
		acme.Upload("POST /v1/jobs", servertest.File("file", name, "%PDF-")).Want(202)
	}
	b, downloads := portal(t, s), t.TempDir()
	must(chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID, DownloadPath: downloads,
	}))(t)

	b.click("Jobs")
	b.see("Number 2 of 2")
	b.click("mistake.pdf")
	b.click("Cancel the job")
	b.click("Cancel it")
	b.see("The job was canceled")
	b.click("Jobs")
	b.click("report.pdf")
	b.see("Number 1 of 1 in line")

	_, lease := s.Claim()
	lease.Do("POST /v1/lease/progress", `{"stage":"Reading pages","percent":40}`).Want(200)
	b.see("Reading pages", "40%")
	lease.Do("PUT /v1/lease/output?name=.txt", "the text").Want(204)
	lease.Do("POST /v1/lease/succeed", `{"result":{"pages":3},"logs":"for the operator"}`).Want(200)
	b.see(`"pages": 3`)
	b.until("see three webhooks in the timeline", "200 OK", `return document.querySelector(".timeline").innerText.split(text).length === 4`)
	if strings.Contains(b.value("document.body.innerHTML"), "for the operator") {
		t.Error("the customer sees the job's logs")
	}

	b.click("Download the output")
	servertest.Eventually(t, "the download", func() bool {
		content, _ := os.ReadFile(filepath.Join(downloads, "report.txt"))
		return string(content) == "the text"
	})
	b.click("Account")
	b.see("1 of 5 jobs used this month")
}

func TestAnAbandonedExtractDeliveryIsReplayedFromThePortal(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	secret := webhook.NewSecret()
	acme := s.Account("acme", `{"contract":"extract","secret":"`+secret+`"}`)
	receiver.Status(http.StatusServiceUnavailable)
	acme.Upload("POST /v1/analyses", servertest.File("file", "a.pdf", "%PDF-1.7"), servertest.Field("webhook_url", receiver.URL)).Want(202)
	s.Work("", `{"result":{"total":1.10}}`)
	s.AdvanceUntil("the last attempt", 20*time.Minute, func() bool { return len(deliveries(acme, "status=abandoned")) == 1 })

	b := portal(t, s)
	b.choose("Status", "abandoned")
	b.click("Filter")
	b.see("Clear")
	b.click("job.succeeded")
	b.see("Your server is down or overloaded", "It will not be tried again", "#8", `"event": "analysis.succeeded"`, `"total": 1.10`)
	receiver.Status(http.StatusOK)
	b.click("Replay")
	b.see("#9 200 OK", "Succeeded")

	all := receiver.All()
	if last := all[len(all)-1]; len(all) != 9 || !bytes.Equal(last.Body, all[0].Body) {
		t.Errorf("%d requests, and the last has %s", len(all), last.Body)
	} else if signature := last.Header.Get("Extract-Signature"); !strings.Contains(b.value("document.body.innerText"), "extract-signature: "+signature) {
		t.Errorf("the page does not show the signature that was sent, %s", signature)
	}
}

func TestAnOpenPageLeavesWhenItsKeyIsRevoked(t *testing.T) {
	t.Parallel()
	s, b := servertest.Start(t), newBrowser(t)
	b.open(portalLink(s.Account("acme", `{}`), "me", ""))
	b.see("No deliveries yet")
	s.Do("DELETE /v1/keys/"+servertest.Decode[wire.List[wire.Key]](s.Do("GET /v1/keys", "")).Data[0].ID, "").Want(204)
	b.see(signedOut)
}

func TestTimesAreLocalAndTheKeyboardIsEnough(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	addEndpoint(acme, `{"url":"`+receiver.URL+`"}`)
	publish(s, "acme", "at.noon", `{}`) // in UTC
	s.Clock.Advance(time.Hour)
	publish(s, "acme", "at.one", `{}`)

	b := newBrowser(t)
	command(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	b.open(s.URL() + "/dashboard/deliveries?type=at.noon")
	b.until("be in the field", "key", `return document.activeElement.name === text`)
	b.do(chromedp.KeyEvent(acme.Key + kb.Enter))
	b.see("at.noon", "17:30:00")

	b.fill("Type", "")
	b.choose("From", "2027-03-10T18:00")
	b.click("Filter")
	b.see("18:30:00")
	b.wantField("From", "2027-03-10T18:00")
	if text := b.value("document.body.innerText"); strings.Contains(text, "at.noon") {
		t.Errorf("the filter took local time for UTC: %s", text)
	}

	for presses := 0; b.value("document.activeElement.textContent") != "at.one"; presses++ {
		if b.do(chromedp.KeyEvent(kb.Tab)); presses > 50 {
			t.Fatal("Tab does not reach the delivery")
		}
	}
	publish(s, "acme", "at.last", `{}`)
	b.see("at.last") // the refresh keeps the focus
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(`"type": "at.one"`)
}

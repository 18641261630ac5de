//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// tool runs a ringback command against the server, for its account.
func (s *server) tool(args ...string) *process {
	s.t.Helper()
	return start(s.t, append([]string{"RINGBACK_URL=" + s.admin.URL(), "RINGBACK_KEY=" + adminKey, "RINGBACK_ACCOUNT=" + account}, args...)...)
}

func (s *server) wantUnits(want int64) {
	s.t.Helper()
	var units int64
	for _, day := range must(client.Collect(s.admin.Usage(deadline(s.t), wire.UsageFilter{})))(s.t) {
		units += day.Units
	}
	if units != want {
		s.t.Errorf("the ledger has %d units, want %d", units, want)
	}
}

func TestExamplePDFToText(t *testing.T) {
	t.Parallel()
	need(t, "pdftotext", "poppler-utils")
	s := serve(t, "--config", inCheckout(t, "examples/pdf-to-text/ringback.toml"))
	submit := s.tool("submit", writeFile(t, "good.pdf", pdf("Ring me back")), writeFile(t, "bad.pdf", "text"), "--output", "out")
	if code := submit.wait(); code != 1 {
		t.Errorf("exit code %d with a failed job", code)
	}
	wantAll(t, submit.text(), "bad.pdf: The file is not a PDF", "1 of 2 jobs did not succeed")
	wantAll(t, read(t, submit.dir, "out/good.txt"), "Ring me back")
}

func TestExampleOCR(t *testing.T) {
	t.Parallel()
	need(t, "ocrmypdf", "ocrmypdf")
	need(t, "pdftoppm", "poppler-utils")
	dir := t.TempDir()
	put(t, dir, "text.pdf", pdf("Scanned words"))
	// Two pages that hold nothing but a picture of the text.
	if text := shell(t, dir, `pdftoppm -r 120 -gray -png -singlefile text.pdf page
		/usr/bin/python3 -m img2pdf page.png page.png -o scan.pdf; pdftotext scan.pdf -`); strings.TrimSpace(text) != "" {
		t.Fatalf("the scan has the text %q", text)
	}
	s := &server{args: []string{"--config", "ringback.toml", "--data", t.TempDir()}}
	shell(t, dir, "cp "+inCheckout(t, "examples/ocr")+"/*.* .")
	s.launch(t, dir, "127.0.0.1:0")
	must(s.admin.PutAccount(deadline(t), account, wire.AccountChange{}))(t)

	out := shell(t, dir, "ringback submit scan.pdf --json --output searchable.pdf 2>&1; pdftotext searchable.pdf -; ! ringback submit ocr.sh --wait 2>&1",
		"RINGBACK_URL="+s.admin.URL(), "RINGBACK_KEY="+adminKey, "RINGBACK_ACCOUNT="+account)
	wantAll(t, out, "scan.pdf: running OCR ", `"result":{"pages":2}`, "Scanned words", "ocr.sh: The file is not a PDF")
	s.wantUnits(2)
}

func TestExamplePythonWorker(t *testing.T) {
	t.Parallel()
	const example = "examples/python-worker/worker.py"
	s := serve(t)
	s.pythonWorker(example)
	s.wantOutput(s.finish(s.submit(wire.NewJob{}, "\ufeffRing ring\r\nback"), wire.JobSucceeded), "2\tring\n1\tback\n")
	s.wantUnits(3)
	wantAll(t, s.finish(s.submit(wire.NewJob{}, "\xff"), wire.JobFailed).Error.Message, "not UTF-8")
	refused := s.pythonWorker(example, "RINGBACK_KEY=wrong")
	if refused.wait() != 1 || !strings.Contains(refused.text(), "HTTP 401") {
		t.Errorf("with a wrong key: %s", refused.text())
	}
}

func TestExampleReceiversDeduplicate(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	shell(t, inCheckout(t, "examples/go-receiver"), "go build -buildvcs=false -o "+bin+" .")
	for name, command := range map[string][]string{"go": {bin + "/go-receiver"}, "node": {"node", nodeProject(t) + "/node-receiver/receiver.mjs"}} {
		t.Run(name, func(t *testing.T) {
			need(t, command[0], "nodejs")
			s, dir := serve(t), t.TempDir()
			endpoint := must(s.admin.CreateEndpoint(deadline(t), wire.NewEndpoint{Account: account, EndpointChange: wire.EndpointChange{URL: wire.Set(s.callback)}}))(t)
			launch := func() *process {
				p := startProgram(t, dir, command[0], append([]string{"PORT=0", "WEBHOOK_SECRET=" + endpoint.Secret}, command[1:]...)...)
				endpoint = must(s.admin.UpdateEndpoint(deadline(t), endpoint.ID, wire.EndpointChange{URL: wire.Set(p.await(anyURL + `\b`))}))(t)
				return p
			}
			first := launch()
			event := must(s.admin.Publish(deadline(t), wire.NewEvent{Account: account, Type: "invoice.paid", Data: []byte(`{"å":1}`)}))(t).ID
			first.await("handled invoice.paid " + event)
			replay := func(receiver *process) {
				t.Helper()
				var delivery wire.Delivery
				servertest.Eventually(t, "the delivery to succeed", func() bool {
					delivery = must(s.admin.Event(deadline(t), event))(t).Deliveries[0]
					return delivery.Status == wire.DeliverySucceeded
				})
				must(s.admin.ReplayDelivery(deadline(t), delivery.ID))(t)
				receiver.await("duplicate " + event)
			}
			replay(first)
			second := launch()
			replay(second)

			forged := must(http.NewRequestWithContext(deadline(t), http.MethodPost, endpoint.URL, strings.NewReader(`{"id":"x","type":"forged"}`)))(t)
			forged.Header = http.Header{"Webhook-Id": {"x"}, "Webhook-Timestamp": {fmt.Sprint(time.Now().Unix())}, "Webhook-Signature": {"v1,AAAA"}}
			answer, err := http.DefaultClient.Do(forged)
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			if handled := strings.Count(first.text()+second.text(), "handled"); handled != 1 || answer.StatusCode != http.StatusUnauthorized {
				t.Errorf("%d events were handled, and a forged one got %s", handled, answer.Status)
			}
		})
	}
}

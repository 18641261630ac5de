//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// followPage runs a page's shell blocks as a reader would: the first, a server, in a terminal of its own.
// Only the addresses differ: the server takes a free port, and a receiver on loopback stands for hooks.example.com.
func followPage(t *testing.T, page string) (dir, out string, hooks *servertest.Receiver) {
	t.Helper()
	need(t, "pdftotext", "poppler-utils")
	dir, hooks, blocks := t.TempDir(), servertest.NewReceiver(t), codeBlocks(page, "sh")
	put(t, dir, "report.pdf", pdf("Ring me back"))
	url := startProgram(t, dir, "bash", pathWithRingback(t), "RINGBACK_LISTEN=127.0.0.1:0", "RINGBACK_ALLOW_NETWORK=127.0.0.0/8", "-c", "exec "+blocks[0]).await(anyURL)
	script := strings.NewReplacer("http://127.0.0.1:8470", url, "https://hooks.example.com", hooks.URL).Replace(strings.Join(blocks[1:], ""))
	return dir, shell(t, dir, script, "RINGBACK_URL="+url, "no_proxy=*"), hooks
}

// TestInstalledFromAClone runs the README's first block.
func TestREADME(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	need(t, "jq", "jq")
	_, page, _ := strings.Cut(read(t, "../README.md"), "## Serve a program")
	page, _, _ = strings.Cut(page, "## What it does")
	dir, out, hooks := followPage(t, page)
	wantAll(t, read(t, dir, "report.txt"), "Ring me back")
	wantAll(t, out, "succeeded  report.pdf -> report.txt", "Ring me back", "whsec_", "invoice.paid")
	wantAll(t, string(hooks.Wait(1)[0].Body), `"data":{"amount":4200}`)
}

func TestManualOnSelling(t *testing.T) {
	t.Parallel()
	dir, out, _ := followPage(t, read(t, "../docs/selling.md"))
	wantAll(t, out, "/dashboard", `"jobs":1000`)
	wantAll(t, read(t, dir, "webhooks.md"), "## Retries", "webhook-signature")
	wantAll(t, read(t, dir, "usage.csv"), "account,queue,day,jobs,units\nacme,default,", ",1,1\n")
}

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	// As bash does at a tab: it runs the command that was registered, with the line so far.
	out := shell(t, t.TempDir(), `source <(ringback completion bash)
		completer=$(complete -p ringback | sed -E "s/.*-C '?([^' ]+).*/\1/")
		for line in "ringback deli" "ringback deliveries ta" "ringback listen --forw" "ringback completion z"; do COMP_LINE=$line $completer; done`)
	if want := "deliveries\ntail\n--forward\nzsh\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

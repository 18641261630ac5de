package dashboard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/ringback-dev/ringback/internal/dashboard"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

const axeVersion = "4.14.1"

// axeSource installs axe-core into the user's cache, the first time.
func axeSource(t *testing.T) string {
	dir := filepath.Join(must(os.UserCacheDir())(t), "ringback", "axe-core-"+axeVersion)
	file := filepath.Join(dir, "node_modules", "axe-core", "axe.min.js")
	if _, err := os.Stat(file); err != nil {
		install := exec.CommandContext(t.Context(), need(t, "npm"), "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "axe-core@"+axeVersion)
		if out, err := install.CombinedOutput(); err != nil {
			t.Fatalf("installing axe-core: %v\n%s", err, out)
		}
	}
	return string(must(os.ReadFile(file))(t))
}

const runAxe = `axe.run({resultTypes: ["violations"]}).then((found) => found.passes.length < 5 ? "axe has checked nothing" : found.violations
	.filter((v) => v.impact === "serious" || v.impact === "critical")
	.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html + "\n" + n.failureSummary)).join("\n"))`

// audit checks the open page in light on a desk, and in dark on a phone.
func (b *browser) audit(axe string) {
	b.t.Helper()
	address := b.value(axe + "; location.href")
	for scheme, width := range map[string]int64{"light": 1280, "dark": 360} {
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		b.do(chromedp.EmulateViewport(width, 900))
		if found := b.value(runAxe); found != "" {
			b.t.Errorf("%s, in %s:\n%s", address, scheme, found)
		}
		if b.value(`String(document.documentElement.scrollWidth > innerWidth)`) != "false" {
			b.t.Errorf("%s is wider than a screen of %d pixels", address, width)
		}
	}
	if b.value(`String(document.getElementById("injected"))`) != "null" {
		b.t.Errorf("on %s a user's text has become an element", address)
	}
}

func TestEveryPageIsAccessibleAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	b, s, axe := newBrowser(t), newScene(t), axeSource(t)
	visit := func(paths ...string) {
		for _, path := range paths {
			if status := must(chromedp.Run(b.ctx, chromedp.NavigateResponse(s.URL()+"/dashboard"+path)))(t).Status; status != 200 && path != "/nowhere" {
				t.Errorf("%s answered %d", path, status)
			}
			b.value(`document.querySelectorAll("details").forEach((d) => d.open = true), ""`)
			b.audit(axe)
		}
	}
	visit("/sign-in?ended=1")
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.see("Overview")
	for _, route := range dashboard.Routes() {
		if path, ok := strings.CutPrefix(s.fill(route), "GET "); ok && !strings.Contains(path, "/output") && path != "/openapi.json" {
			visit(path)
		}
	}
	visit("/nowhere", "/replay?status=retrying&since=2027-01-01", "/jobs/"+s.running.ID, "/jobs/"+s.failed.ID, "/jobs/"+s.queued.ID)

	b.open(s.URL() + "/dashboard/keys")
	b.click("Make a key")
	b.see("Required for an account key")
	b.audit(axe)
	b.click("Revoke")
	b.audit(axe)

	b.open(s.URL() + "/dashboard/accounts/owner")
	b.click("Open as this customer")
	b.see("You see what " + markup)
	visit("/deliveries?done=replayed&type=none", "/jobs", "/cancel-jobs", "/queues", "/accounts/owner", "/docs", "/queues/default", "/queues/pages")
	b.fill("first", "1")
	b.drop("<img id=injected src=x>.pdf", "no PDF")
	b.click("Run the job")
	b.see("accepts application/pdf")
	b.audit(axe)
}

func TestAnyBrandColourStaysReadable(t *testing.T) {
	t.Parallel()
	b, axe := newBrowser(t), axeSource(t)
	for _, color := range []string{"#ff0", "#00e000", "#000"} {
		s := servertest.Start(t, func(s *servertest.Server) { s.Config.Portal.Color = color })
		s.Account("acme", `{}`)
		b.open(portalLink(s.Caller, "acme", ""))
		b.open(s.URL() + "/dashboard/events")
		b.audit(axe)
		b.open(s.URL() + "/dashboard/endpoints")
		b.audit(axe)
	}
}

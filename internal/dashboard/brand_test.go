package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestTheOperatorSetsNameLogoAndColour(t *testing.T) {
	t.Parallel()
	const drawing = `<svg xmlns="http://www.w3.org/2000/svg"/>`
	logo := filepath.Join(t.TempDir(), "logo.svg")
	if err := os.WriteFile(logo, []byte(drawing), 0o600); err != nil {
		t.Fatal(err)
	}
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.Portal = config.Portal{Name: "Paper & Co", Logo: logo, Color: "0f766e"}
	})
	v := newVisitor(t, s)
	first := v.get("").want(200, "Sign in to Paper & Co").without("Ringback")
	if got := v.get(first.find(`<img src="/dashboard(.*?)"`)); got.HTML != drawing || got.Header.Get("Content-Type") != "image/svg+xml" {
		t.Errorf("the logo is %s: %s", got.Header.Get("Content-Type"), got.HTML)
	}
	v.get(first.find(`stylesheet" href="/dashboard(.*?)"`)).want(200, "--brand: #0f766e")

	for flag, wrong := range map[string]config.Portal{
		"--portal-color":        {Name: "a", Color: "red; x"},
		"--portal-logo":         {Name: "a", Color: "#000", Logo: "brand_test.go"},
		"--portal-frame-origin": {Name: "a", Color: "#000", FrameOrigin: []string{"https://a.test; script-src *"}},
	} {
		cfg := s.Config
		cfg.Places, cfg.Portal = config.Places{Data: t.TempDir()}, wrong
		if _, err := server.Open(t.Context(), cfg, server.Options{}); err == nil || !strings.HasPrefix(err.Error(), flag) {
			t.Errorf("a wrong %s gave: %v", flag, err)
		}
	}
}

func TestThePortalWorksInAnAllowedSitesFrameBehindAProxy(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe>`, r.FormValue("link"))
	}))
	defer site.Close()
	origin := strings.Replace(site.URL, "127.0.0.1", "localhost", 1) // which makes it another site than the proxy's

	var refreshed atomic.Bool
	proxy := new(httputil.ReverseProxy)
	front := httptest.NewUnstartedServer(http.StripPrefix("/hooks", proxy))
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.PublicURL, s.Config.Portal.FrameOrigin = "https://"+front.Listener.Addr().String()+"/hooks", []string{origin + "/"}
	})
	target := must(url.Parse(s.URL()))(t)
	proxy.Rewrite = func(r *httputil.ProxyRequest) { r.SetURL(target) }
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.StatusCode == http.StatusOK && r.Request.URL.Path == "/dashboard/deliveries" && r.Request.Header.Get("Sec-Fetch-Dest") == "empty" {
			refreshed.Store(true)
		}
		return nil
	}
	front.StartTLS()
	defer front.Close()

	s.Account("acme", `{}`)
	link := portalLink(s.Caller, "acme", "")
	b.open(origin + "?link=" + url.QueryEscape(link))
	servertest.Eventually(t, "the framed log to refresh itself", refreshed.Load)

	wantAncestors := func(allowed string) {
		t.Helper()
		if policy := b.value(`fetch(location).then((r) => r.headers.get("Content-Security-Policy"))`); !strings.HasSuffix(policy, "frame-ancestors "+allowed) {
			t.Errorf("the policy is %s, and should let only %s frame the page", policy, allowed)
		}
	}
	b.open(link + "&next=/jobs")
	b.see("No jobs yet")
	wantAncestors(origin)
	b.click("Sign out")
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.see("Overview")
	wantAncestors("'none'")
}

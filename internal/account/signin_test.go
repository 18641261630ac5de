package account_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// A token is new in each run, so the input is a change to it.
func FuzzAChangedPortalTokenSignsNobodyIn(f *testing.F) {
	s := servertest.Start(f, func(s *servertest.Server) { s.Config.Limits.MaxWrongKeys, s.Config.Limits.MaxAccountRate = 1e6, 1e6 })
	link := servertest.Decode[wire.PortalLink](s.Account("acme", `{}`).Do("POST /v1/accounts/me/portal-links", `{}`)).URL
	start := strings.LastIndexAny(link, "/=") + 1
	entry, token := link[:start], link[start:]
	sealed, _ := base64.RawURLEncoding.DecodeString(token)
	f.Add(uint16(0), uint16(0), "")
	f.Add(uint16(0), uint16(0), " ")
	f.Add(uint16(0), uint16(len(token)), "x")
	f.Add(uint16(40), uint16(4), "AAAA")
	f.Add(uint16(8), uint16(len(token)), "")
	f.Add(uint16(len(token)), uint16(0), "AAAA")
	f.Add(uint16(len(token)), uint16(0), "\x00é")
	f.Fuzz(func(t *testing.T, at, cut uint16, put string) {
		text := token[:min(int(at), len(token))] + put[:min(len(put), 1000)] + token[min(int(at)+int(cut), len(token)):]
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, entry+url.QueryEscape(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		resp, err := http.DefaultTransport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		signedIn := len(resp.Cookies()) > 0 && resp.Cookies()[0].Value != ""
		given, _ := base64.RawURLEncoding.DecodeString(strings.TrimSpace(text))
		if resp.StatusCode >= 500 || signedIn && !bytes.Equal(given, sealed) || !signedIn && text == token {
			t.Errorf("%q for %q is answered %d, with the cookies %v", text, token, resp.StatusCode, resp.Cookies())
		}
	})
}

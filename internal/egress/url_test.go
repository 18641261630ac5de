package egress

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckNamesTheCauseAndKeepsSecrets(t *testing.T) {
	c := must(New(Options{}))
	for raw, want := range map[string]string{
		"":                                     "is empty",
		"example.com/h?k=SECRET":               "must begin with https://",
		"SECRET:SECRET@example.com":            "must begin with https://",
		"ftp://example.com":                    "must begin with https://",
		"https:///h":                           "has no host",
		"https:example.com":                    "has no host",
		"https://u:SECRET#x@example.com":       "malformed",
		"https://example.com/%zz?k=SECRET":     "malformed",
		"https://example.com/a\r\nb":           "line break",
		"https://example.com:0":                "port",
		"https://example.com:65536":            "port",
		"https://a..example.com":               "not a valid name",
		"http://u:SECRET@example.com":          "plain HTTP to example.com is not allowed",
		"https://10.0.0.1/?k=SECRET":           "10.0.0.1 is a private address; use a public one, or allow it with --allow-network",
		"https://example.com@127.0.0.1":        "loopback",
		"https://[::ffff:127.0.0.1]":           "loopback",
		"https://LOCALHOST.:8443":              "loopback",
		"https://app.localhost":                "loopback",
		"https://[fe80::1%25eth0]":             "network interface",
		"https://2130706433":                   "four decimal numbers",
		"https://0x7f.0x1":                     "four decimal numbers",
		"https://0177.0.0.1":                   "four decimal numbers",
		"https://１２７。０。０。１":                    "four decimal numbers",
		"https://" + strings.Repeat("a", 4089): "4097 bytes long and the limit is 4096",
	} {
		if _, err := c.Check(raw, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToUpper(err.Error()), "SECRET") {
			t.Errorf("%.50q: got %v, want %s", raw, err, want)
		}
	}
}

func TestCheckLeavesPlainHTTPToTheDialOnlyIfItMayPass(t *testing.T) {
	for _, c := range []struct {
		options             Options
		raw                 string
		httpsOnly, accepted bool
	}{
		{Options{AllowHTTP: true}, "http://example.com", false, true},
		{Options{AllowHTTP: true}, "http://example.com", true, false},
		{Options{AllowNetworks: prefixes("10.0.0.0/8")}, "http://my_service:8080", true, true},
		{Options{AllowNetworks: prefixes("10.0.0.0/8")}, "http://11.0.0.1", false, false},
		{Options{AllowNetworks: prefixes("10.0.0.0/8")}, "http://localhost", false, false},
		{Options{AllowNetworks: prefixes("127.0.0.0/8")}, "http://localhost", false, true},
	} {
		if _, err := must(New(c.options)).Check(c.raw, c.httpsOnly); (err == nil) != c.accepted {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestURLForms(t *testing.T) {
	type forms struct{ masked, redacted, origin, path, sent string }
	for raw, want := range map[string]forms{
		" HTTPS://u:p%40@ss@Example.com:443/a%2Fb/../c?k=v&token&b64==#f\r\n": {
			"HTTPS://u:***@Example.com:443/a%2Fb/../c?k=v&token&b64==#f", "HTTPS://u:***@Example.com:443/a%2Fb/../c?k=***&***&***",
			"https://example.com", "/a/b/../c", "/a%2Fb/../c?k=v&token&b64==",
		},
		"http://token@[::1]:81": {"http://***@[::1]:81", "http://***@[::1]:81", "http://[::1]:81", "", "/"},
		"https://bücher.example//å b%2F?to=a@b é": {
			"https://bücher.example//å b%2F?to=a@b é", "https://bücher.example//å b%2F?to=***",
			"https://xn--bcher-kva.example", "//å b/", "//%C3%A5%20b%2F?to=a@b%20%C3%A9",
		},
	} {
		u := must(Parse(raw, false))
		if got := (forms{u.Masked(), u.Redacted(), u.Origin(), u.Path(), u.requestURI}); got != want {
			t.Errorf("%q:\n got %q\nwant %q", raw, got, want)
		}
		if u.Raw() != strings.TrimSpace(raw) || u.HasCredentials() != strings.Contains(want.masked, mask) {
			t.Errorf("%q: raw %q, printed %s, credentials %t", raw, u.Raw(), u, u.HasCredentials())
		}
	}
}

func TestCheckHeader(t *testing.T) {
	for h, allowed := range map[Header]bool{
		{"Authorization", "Bearer é"}: true,
		{"user-agent", ""}:            true,
		{"", "v"}:                     false,
		{"X A", "v"}:                  false,
		{"X-A", "a\r\nX-B: b"}:        false,
		{"X-A", "\x00"}:               false,
		{"HOST", "v"}:                 false,
		{"content-length", "1"}:       false,
		{"Transfer-Encoding", "gzip"}: false,
	} {
		if err := CheckHeader(h.Name, h.Value); (err == nil) != allowed {
			t.Errorf("%q: got %v", h, err)
		}
	}
}

func TestAPrintedURLHasNoCredentialsPathOrQueryValues(t *testing.T) {
	for raw, want := range map[string]string{
		"https://example.com":                       "https://example.com/",
		"https://u:p@example.com:8443/T0/B1/secret": "https://example.com:8443/***",
		"https://example.com/?k=v&token#f":          "https://example.com/?k=***&***",
	} {
		if got := fmt.Sprint(must(Parse(raw, false))); got != want {
			t.Errorf("%s is printed as %s, want %s", raw, got, want)
		}
	}
}

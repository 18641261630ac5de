package servertest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// Link is a way to a server on loopback that a test can break.
type Link struct {
	// URL is the server's, by way of the link.
	URL   string
	t     testing.TB
	proxy *toxiproxy.Proxy
}

var loopback = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// NewLink puts a link before the one loopback address in a URL.
func NewLink(t testing.TB, url string) *Link {
	t.Helper()
	upstream := loopback.FindString(url)
	l := &Link{t: t, proxy: toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "link", "127.0.0.1:0", upstream)}
	l.Mend()
	t.Cleanup(l.proxy.Stop)
	l.URL = strings.Replace(url, upstream, l.proxy.Listen, 1)
	return l
}

// Cut closes the link's connections, and refuses new ones.
func (l *Link) Cut() { l.proxy.Stop() }

// Deafen lets requests through and drops their answers, until the link is cut.
func (l *Link) Deafen() {
	l.t.Helper()
	if _, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"timeout","stream":"downstream","attributes":{"timeout":0}}`)); err != nil {
		l.t.Fatal(err)
	}
}

// Mend opens a link that has been cut.
func (l *Link) Mend() {
	l.t.Helper()
	l.proxy.Toxics.ResetToxics(l.t.Context())
	if err := l.proxy.Start(); err != nil {
		l.t.Fatal(err)
	}
}

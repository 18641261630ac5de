package egress

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"
)

// movingDNS resolves every name to the address that it holds.
type movingDNS struct{ atomic.Pointer[netip.Addr] }

func (d *movingDNS) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{*d.Load()}, nil
}

func TestSteadyWebhooksFollowANameToItsNewAddress(t *testing.T) {
	port := "0"
	for _, host := range []string{"127.0.0.1", "127.0.0.2"} {
		s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, host) }))
		_ = s.Listener.Close()
		s.Listener = must(net.Listen("tcp", net.JoinHostPort(host, port)))
		_, port, _ = net.SplitHostPort(s.Listener.Addr().String())
		s.Start()
		t.Cleanup(s.Close)
	}
	dns := new(movingDNS)
	dns.Store(new(netip.MustParseAddr("127.0.0.1")))
	c := newClient(t, Options{AllowNetworks: prefixes("127.0.0.0/8")})
	c.resolver = dns
	r := request("http://hooks.test:" + port)
	c.Post(r)
	dns.Store(new(netip.MustParseAddr("127.0.0.2")))
	if a := c.Post(r); a.Excerpt != "127.0.0.1" {
		t.Fatalf("a young connection was not used again: %+v", a)
	}
	c.maxConnAge = short
	for began := time.Now(); c.Post(r).Excerpt != "127.0.0.2"; {
		if time.Since(began) > 20*time.Second {
			t.Fatal("webhooks still go to the old address")
		}
	}
}

package egress

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// short is the timeout of tests that must see one pass.
const short = 100 * time.Millisecond

// loopbackDNS resolves names under .test to the loopback address, and no others.
type loopbackDNS struct{}

func (loopbackDNS) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if !strings.HasSuffix(host, ".test") {
		return nil, &net.DNSError{Name: host, Server: "dns.internal:53", IsNotFound: true}
	}
	return []netip.Addr{netip.MustParseAddr("::ffff:127.0.0.1")}, nil
}

// newClient returns a client that may reach 127.0.0.1, unless o lists other networks.
func newClient(t *testing.T, o Options) *Client {
	t.Helper()
	if o.AllowNetworks == nil {
		o.AllowNetworks = prefixes("127.0.0.1/32")
	}
	o.Resolver = loopbackDNS{}
	c := must(New(o))
	t.Cleanup(c.Close)
	return c
}

func request(url string) *Request { return &Request{URL: must(Parse(url, false)), Body: []byte("{}")} }

func named(url, host string) string { return strings.Replace(url, "127.0.0.1", host, 1) }

func serve(t *testing.T, h http.HandlerFunc) string {
	t.Helper()
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

// A wire is a server that a test scripts byte by byte.
type wire struct {
	url   string
	conns atomic.Int32
}

// peer is the server's end of one connection.
type peer struct {
	net.Conn
	number int // from 1
}

func serveWire(t *testing.T, script func(peer)) *wire {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	w := &wire{url: "http://" + listener.Addr().String()}
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			hangUp := func() { _ = conn.Close() }
			context.AfterFunc(t.Context(), hangUp)
			p := peer{conn, int(w.conns.Add(1))}
			wg.Go(func() { script(p); hangUp() })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); wg.Wait() })
	return w
}

// receive returns the bytes of the next request, or "" if the client hung up.
func (p peer) receive() string {
	var raw bytes.Buffer
	r, err := http.ReadRequest(bufio.NewReader(io.TeeReader(p, &raw)))
	if err != nil {
		return ""
	}
	_, _ = io.Copy(io.Discard, r.Body)
	return raw.String()
}

func (p peer) send(s string) bool {
	_, err := io.WriteString(p, s)
	return err == nil
}

// hang returns when the client hangs up.
func (p peer) hang() { _, _ = io.Copy(io.Discard, p) }

func always(answer string) func(peer) {
	return func(p peer) {
		for p.receive() != "" {
			p.send(answer)
		}
	}
}

const okAnswer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

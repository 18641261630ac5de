package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// headStart is how long an address has before the next is tried beside it (RFC 8305).
	headStart = 250 * time.Millisecond
	// maxAddresses bounds the sockets that one name can tie up.
	maxAddresses = 4
)

// dial is the only way out: it returns a connection to a checked address of t,
// with TLS if t asks for it. Its errors are in plain words.
func (c *Client) dial(ctx context.Context, t target, id *Identity, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	addrs, err := c.resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	conn, err := c.connectToAny(ctx, addrs)
	if isTimeout(err) {
		return nil, timeoutf("could not connect to %s within %s", t.hostPort(), timeout)
	} else if err != nil {
		return nil, failf("could not connect to %s: %s", t.hostPort(), Explain(err))
	}
	if !t.secure {
		return conn, nil
	}
	secured := tls.Client(conn, c.tlsConfig(t.host, id))
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		if isTimeout(err) {
			return nil, timeoutf("the TLS handshake with %s did not end within %s", t.hostPort(), timeout)
		}
		return nil, failf("TLS with %s failed: %s", t.hostPort(), Explain(err))
	}
	return secured, nil
}

// resolve returns those of t's addresses that the guard lets through, at least one.
func (c *Client) resolve(ctx context.Context, t target) ([]netip.AddrPort, error) {
	if err := c.guard.checkUnresolved(t); err != nil {
		return nil, err
	}
	found := []netip.Addr{t.addr}
	if !t.addr.IsValid() {
		var err error
		lookUp := func() ([]netip.Addr, error) { return c.resolver.LookupNetIP(ctx, "ip", t.host) }
		found, err = outlastShortage(ctx, lookUp)
		if err != nil || len(found) == 0 {
			return nil, lookupFailure(t.host, err)
		}
	}
	var addrs []netip.AddrPort
	var refusal error
	for _, addr := range found {
		if err := c.guard.check(t, addr); err != nil {
			refusal = cmp.Or(refusal, err)
		} else {
			addrs = append(addrs, netip.AddrPortFrom(addr.Unmap(), t.port))
		}
	}
	if len(addrs) == 0 {
		return nil, refusal
	}
	// The other family goes second, in case the first has no working route.
	if i := slices.IndexFunc(addrs, func(a netip.AddrPort) bool { return a.Addr().Is4() != addrs[0].Addr().Is4() }); i > 0 {
		addrs[1], addrs[i] = addrs[i], addrs[1]
	}
	return addrs[:min(len(addrs), maxAddresses)], nil
}

// connectToAny returns the first connection made, or else the first error.
func (c *Client) connectToAny(ctx context.Context, addrs []netip.AddrPort) (net.Conn, error) {
	if len(addrs) == 1 {
		return c.connect(ctx, addrs[0])
	}
	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	done := make(chan struct{})
	defer close(done)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var first error
	var started, failed int
	for failed < len(addrs) {
		var next <-chan time.Time
		if started < len(addrs) {
			go func(addr netip.AddrPort) {
				conn, err := c.connect(ctx, addr)
				select {
				case results <- result{conn, err}:
				case <-done:
					if err == nil {
						_ = conn.Close()
					}
				}
			}(addrs[started])
			started++
			next = time.After(headStart)
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			first = cmp.Or(first, r.err)
			failed++
		case <-next:
		}
	}
	return nil, first
}

func (c *Client) connect(ctx context.Context, addr netip.AddrPort) (net.Conn, error) {
	if c.proxy != nil {
		return c.tunnel(ctx, addr)
	}
	return dialTCP(ctx, addr.String())
}

func dialTCP(ctx context.Context, addr string) (net.Conn, error) {
	return outlastShortage(ctx, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", addr) })
}

package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

func parseProxy(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return nil, nil
	}
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must be an http:// or https:// URL, such as http://proxy.internal:3128")
	}
	t, err := parseTarget(u, false)
	if err != nil {
		return nil, err
	}
	u.Host = t.hostPort()
	return u, nil
}

// tunnel asks the proxy for a connection to addr. The proxy never sees the
// name, which it might resolve to something else. The proxy's own address is
// the operator's choice and is not checked.
func (c *Client) tunnel(ctx context.Context, addr netip.AddrPort) (net.Conn, error) {
	socket, err := dialTCP(ctx, c.proxy.Host)
	if err != nil {
		return nil, proxyFailure(err)
	}
	conn := socket
	if c.proxy.Scheme == "https" {
		conn = tls.Client(socket, c.tlsConfig(c.proxy.Hostname(), nil))
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = requestTunnel(conn, addr.String(), basicAuth(c.proxy.User))
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = socket.Close()
		return nil, proxyFailure(err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, addr, authorization string) error {
	head := appendHeader([]byte("CONNECT "+addr+" HTTP/1.1\r\n"), "Host", addr)
	if authorization != "" {
		head = appendHeader(head, "Proxy-Authorization", authorization)
	}
	if _, err := conn.Write(append(head, "\r\n"...)); err != nil {
		return err
	}
	// The reader can be dropped: in HTTP and TLS the far end does not speak first.
	reader := bufio.NewReader(io.LimitReader(conn, maxHeadBytes))
	resp, err := http.ReadResponse(reader, nil) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode/100 != 2 {
		return failf("it answered %s", statusText(resp.StatusCode))
	}
	return nil
}

func proxyFailure(err error) error {
	if isTimeout(err) {
		return err
	}
	return failf("the proxy failed: %s", Explain(err))
}

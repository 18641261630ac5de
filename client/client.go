// Package client is the Go client of Ringback's native API, and the loop that
// turns a Go function into a [Worker].
//
// A refusal by the server is a [*wire.Problem]. A call is tried again after a
// 429, a 503 or a failed dial, and after a broken connection if a repeat cannot
// do its work twice; calls that create something carry an Idempotency-Key to that end.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Client calls one server with one key. It is safe for concurrent use.
type Client struct {
	base    string
	key     string
	http    *http.Client
	retries int
}

// Option changes a [Client].
type Option func(*Client)

// WithHTTPClient sends requests through h. Its Timeout also cuts waits, streams and downloads.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithRetries sets how often a call is tried again: 4 times by default, within 1.5 seconds.
func WithRetries(n int) Option { return func(c *Client) { c.retries = n } }

// New returns a client of the server at baseURL. The lease calls need no key.
func New(baseURL, key string, opts ...Option) (*Client, error) {
	base := strings.TrimRight(strings.TrimSpace(baseURL), "/")
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a server's URL, such as http://127.0.0.1:8470", baseURL)
	}
	c := &Client{base: base, key: strings.TrimSpace(key), http: pooledClient(), retries: 4}
	if strings.ContainsAny(c.key, "\r\n") {
		return nil, errors.New("the key holds a line break; give the key alone")
	}
	for _, opt := range opts {
		opt(c)
	}
	return c, nil
}

func pooledClient() *http.Client {
	// Following a redirect would turn a POST into a GET and hide the wrong URL.
	h := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	t, ok := http.DefaultTransport.(*http.Transport)
	if ok {
		t = t.Clone()
		// The default of two would make concurrent callers dial for most requests.
		t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
		// With the default of 30 seconds and the retries, a host that is off would take minutes to report.
		t.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
		t.ResponseHeaderTimeout = 2 * time.Minute // Twice the longest wait.
		t.WriteBufferSize = 16 << 10              // A small upload then takes one write.
		h.Transport = t
	}
	return h
}

// URL returns the server's base URL.
func (c *Client) URL() string { return c.base }

// Close drops the idle connections. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Health returns nil if the server answers.
func (c *Client) Health(ctx context.Context) error { return c.do(ctx, get("/healthz")) }

// Ready returns nil if the server can take work.
func (c *Client) Ready(ctx context.Context) error { return c.do(ctx, get("/readyz")) }

// Status returns the HTTP status of the [*wire.Problem] in err, or 0 if it holds none.
func Status(err error) int {
	p, ok := errors.AsType[*wire.Problem](err)
	if ok {
		return p.Status
	}
	return 0
}

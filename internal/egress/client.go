// Package egress owns every request that Ringback makes to a customer's URL:
// webhooks, file downloads and OAuth tokens. All of them connect through one
// dialer, which resolves the name, checks each address and dials only what it
// checked.
package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	defaultConnectTimeout = 5 * time.Second
	defaultAnswerTimeout  = 15 * time.Second
	maxHeadBytes          = 64 << 10
)

// Options are a [Client]'s settings. A zero field means its default.
type Options struct {
	AllowNetworks []netip.Prefix // reachable although not public, by plain HTTP too
	AllowHTTP     bool           // plain HTTP to public addresses
	CAFile        string         // PEM roots trusted beside the system's
	Proxy         string         // an http:// or https:// proxy that takes CONNECT
	UserAgent     string         // "Ringback"
	MaxURLBytes   int            // 4096
	ReadBytes     int            // of an answer's body, 64 KiB
	KeepBytes     int            // of an answer's body, 2 KiB
	MaxIdle       int            // idle connections to all destinations together, 2048
	Resolver      Resolver       // the system's
}

// A Resolver finds a name's addresses, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Client makes guarded requests. It is safe for concurrent use.
type Client struct {
	guard    guard
	resolver Resolver
	tls      *tls.Config
	proxy    *url.URL // nil: connect directly

	userAgent                         string
	maxURLBytes, readBytes, keepBytes int
	stallTimeout                      time.Duration
	// maxConnAge has a receiver's name looked up again under steady traffic, so that webhooks follow it to a new address.
	maxConnAge time.Duration

	idle      *pool           // for Post
	transport *http.Transport // for Get and HTTP
}

// New returns a client, or an error that names the setting at fault.
func New(o Options) (*Client, error) {
	config, err := newTLSConfig(o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	proxy, err := parseProxy(o.Proxy)
	if err != nil {
		return nil, fmt.Errorf("--proxy: %w", err)
	}
	if !httpguts.ValidHeaderFieldValue(o.UserAgent) {
		return nil, fmt.Errorf("the user agent %q holds a control character", o.UserAgent)
	}
	c := &Client{
		guard:        newGuard(o.AllowNetworks, o.AllowHTTP),
		resolver:     cmp.Or[Resolver](o.Resolver, net.DefaultResolver),
		tls:          config,
		proxy:        proxy,
		userAgent:    cmp.Or(o.UserAgent, "Ringback"),
		maxURLBytes:  cmp.Or(max(o.MaxURLBytes, 0), 4096),
		readBytes:    cmp.Or(max(o.ReadBytes, 0), 64<<10),
		keepBytes:    cmp.Or(max(o.KeepBytes, 0), 2<<10),
		stallTimeout: 30 * time.Second,
		maxConnAge:   time.Minute,
		idle:         newPool(cmp.Or(max(o.MaxIdle, 0), 2048)),
	}
	c.transport = c.newTransport()
	return c, nil
}

// Close closes the idle connections. Requests under way run to their end, and
// then close theirs.
func (c *Client) Close() { c.idle.close() }

package httpio

import (
	"net"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// Secure reports whether the client speaks HTTPS, to this server or to a proxy before it.
func (c *Call) Secure() bool {
	return c.TLS != nil || strings.HasPrefix(c.router.publicURL, "https://") || strings.HasPrefix(c.Header.Get("X-Forwarded-Proto"), "https")
}

// BaseURL is --public-url, or else the host that was asked.
func (c *Call) BaseURL() string {
	switch {
	case c.router.publicURL != "":
		return c.router.publicURL
	case c.Secure():
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

// PortalLink returns the link that carries a sign-in.
func (c *Call) PortalLink(in account.SignIn) wire.PortalLink {
	return wire.PortalLink{URL: c.BaseURL() + "/dashboard/enter?token=" + in.Token, ExpiresAt: in.Expires}
}

// Worker returns the name that a worker gives itself, or else its address.
func (c *Call) Worker() string {
	if name := c.Header.Get(wire.WorkerHeader); name != "" && problem.CheckLine(wire.WorkerHeader, name, 128) == nil {
		return name
	}
	host, _, _ := net.SplitHostPort(c.RemoteAddr) // a TCP address always has a port
	return host
}

package egress

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// A target is all that decides where a connection leads and whether it is
// allowed, so requests with equal targets may share one.
type target struct {
	host      string     // lower-case ASCII, no brackets
	addr      netip.Addr // valid if host is an address
	port      uint16
	secure    bool
	httpsOnly bool // --allow-http does not apply
}

var (
	// Underscores and any hyphens are let through: container names have them.
	hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostName    = regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?$`)
	// Some resolvers read 2130706433, 127.1 or 0x7f.0x1 as an address.
	numericName = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)
)

func parseTarget(u *url.URL, httpsOnly bool) (target, error) {
	t := target{port: 80}
	switch u.Scheme {
	case "https":
		t.secure = true
		t.port = 443
	case "http":
		t.httpsOnly = httpsOnly
	default:
		return t, errors.New("the URL must begin with https://")
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return t, errors.New("the URL's port must be from 1 to 65535")
		}
		t.port = uint16(port)
	}
	if u.Hostname() == "" {
		return t, errors.New("the URL has no host; write it as https://example.com/path")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		if addr.Zone() != "" {
			return t, errors.New("the URL's address names a network interface; remove the part from %")
		}
		t.addr = addr
		t.host = addr.String()
		return t, nil
	}
	host, err := hostProfile.ToASCII(u.Hostname())
	if err != nil || len(host) > 254 || !hostName.MatchString(host) {
		return t, errors.New("the URL's host is not a valid name or address")
	}
	if numericName.MatchString(host) {
		return t, errors.New("the URL's host is not a valid address; write IPv4 as four decimal numbers")
	}
	t.host = host
	return t, nil
}

func (t target) isLocalhost() bool {
	return strings.HasSuffix("."+strings.TrimSuffix(t.host, "."), ".localhost")
}

func (t target) hostPort() string {
	return net.JoinHostPort(t.host, strconv.Itoa(int(t.port)))
}

// authority is the Host header: the scheme's own port is left out.
func (t target) authority() string {
	if t.secure {
		return strings.TrimSuffix(t.hostPort(), ":443")
	}
	return strings.TrimSuffix(t.hostPort(), ":80")
}

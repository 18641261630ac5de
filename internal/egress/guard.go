package egress

import (
	"net/netip"
	"slices"
)

// special holds the IANA IPv4 and IPv6 special-purpose address registries, and
// multicast. Their other IPv6 entries lie outside globalUnicast.
var special = [...]struct {
	prefix netip.Prefix
	kind   string
}{
	{netip.MustParsePrefix("0.0.0.0/8"), reserved},
	{netip.MustParsePrefix("10.0.0.0/8"), private},
	{netip.MustParsePrefix("100.64.0.0/10"), private}, // carrier-grade NAT
	{netip.MustParsePrefix("127.0.0.0/8"), loopback},
	{netip.MustParsePrefix("168.63.129.16/32"), private}, // not IANA's: Azure serves each host's configuration here
	{netip.MustParsePrefix("169.254.0.0/16"), linkLocal},
	{netip.MustParsePrefix("172.16.0.0/12"), private},
	{netip.MustParsePrefix("192.0.0.0/24"), reserved},    // protocol assignments
	{netip.MustParsePrefix("192.0.2.0/24"), reserved},    // documentation
	{netip.MustParsePrefix("192.31.196.0/24"), reserved}, // AS112
	{netip.MustParsePrefix("192.52.193.0/24"), reserved}, // AMT
	{netip.MustParsePrefix("192.88.99.0/24"), reserved},  // 6to4 relays
	{netip.MustParsePrefix("192.168.0.0/16"), private},
	{netip.MustParsePrefix("192.175.48.0/24"), reserved}, // AS112
	{netip.MustParsePrefix("198.18.0.0/15"), reserved},   // benchmarking
	{netip.MustParsePrefix("198.51.100.0/24"), reserved}, // documentation
	{netip.MustParsePrefix("203.0.113.0/24"), reserved},  // documentation
	{netip.MustParsePrefix("224.0.0.0/3"), reserved},     // multicast, future use, broadcast

	{netip.MustParsePrefix("::1/128"), loopback},
	{netip.MustParsePrefix("2001::/23"), reserved},         // protocol assignments, Teredo among them
	{netip.MustParsePrefix("2001:db8::/32"), reserved},     // documentation
	{netip.MustParsePrefix("2002::/16"), reserved},         // 6to4
	{netip.MustParsePrefix("2620:4f:8000::/48"), reserved}, // AS112
	{netip.MustParsePrefix("3fff::/20"), reserved},         // documentation
	{netip.MustParsePrefix("fc00::/7"), private},
	{netip.MustParsePrefix("fe80::/10"), linkLocal},
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")
)

// The kinds of address, as errors name them.
const (
	public    = "public"
	private   = "private"
	loopback  = "loopback"
	linkLocal = "link-local"
	reserved  = "reserved"
)

func kindOf(addr netip.Addr) string {
	for _, s := range special {
		if s.prefix.Contains(addr) {
			return s.kind
		}
	}
	if addr.Is4() || globalUnicast.Contains(addr) {
		return public
	}
	return reserved
}

// guard decides which addresses may be dialed. It does no I/O.
type guard struct {
	allowed   []netip.Prefix
	allowHTTP bool
}

func newGuard(allowed []netip.Prefix, allowHTTP bool) guard {
	g := guard{allowHTTP: allowHTTP}
	for _, p := range allowed {
		if p.Addr().Is4In6() && p.Bits() >= 96 {
			p = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
		}
		g.allowed = append(g.allowed, p)
	}
	return g
}

// check returns nil if t may be reached at addr. Its error does not give away
// what a name resolved to, since the customer reads it.
func (g guard) check(t target, addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if slices.ContainsFunc(g.allowed, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		if nat64.Contains(addr) {
			// An IPv6-only server allows this prefix to reach the public IPv4
			// internet, which must not open the private one.
			return g.check(t, netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
		}
		return nil
	}
	if kind := kindOf(addr); kind != public {
		verb := "resolves to"
		if t.addr.IsValid() {
			verb = "is"
		}
		return failf("%s %s a %s address; use a public one, or allow it with --allow-network", t.host, verb, kind)
	}
	return g.checkPublicScheme(t)
}

func (g guard) checkPublicScheme(t target) error {
	switch {
	case t.secure:
		return nil
	case t.httpsOnly:
		return failf("plain HTTP to %s is not allowed by this contract; use https://", t.host)
	case !g.allowHTTP:
		return failf("plain HTTP to %s is not allowed; use https://, or allow it with --allow-http or --allow-network", t.host)
	}
	return nil
}

// checkUnresolved refuses what can be refused without DNS.
func (g guard) checkUnresolved(t target) error {
	switch {
	case t.addr.IsValid():
		return g.check(t, t.addr)
	case t.isLocalhost():
		if g.check(t, netip.IPv6Loopback()) == nil {
			return nil
		}
		return g.check(t, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	case len(g.allowed) > 0:
		return nil // the name may lead to an allowed network
	}
	return g.checkPublicScheme(t)
}

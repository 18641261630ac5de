package egress

import (
	"net/netip"
	"strings"
	"testing"
)

// registries lists the entries of the IANA special-purpose registries one by
// one, as the guard's own table does not, and multicast.
const registries = `
	0.0.0.0/8 0.0.0.0/32 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
	192.0.0.0/24 192.0.0.0/29 192.0.0.8/32 192.0.0.9/32 192.0.0.10/32 192.0.0.170/32 192.0.0.171/32
	192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.88.99.2/32 192.168.0.0/16
	192.175.48.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4 255.255.255.255/32
	::1/128 ::/128 ::ffff:0:0/96 64:ff9b::/96 64:ff9b:1::/48 100::/64 100:0:0:1::/64
	2001::/23 2001::/32 2001:1::1/128 2001:1::2/128 2001:1::3/128 2001:2::/48 2001:3::/32 2001:4:112::/48
	2001:10::/28 2001:20::/28 2001:30::/28 2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20 5f00::/16
	fc00::/7 fe80::/10 fec0::/10 ff00::/8`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func prefixes(list string) (out []netip.Prefix) {
	for p := range strings.FieldsSeq(list) {
		out = append(out, netip.MustParsePrefix(p))
	}
	return out
}

func last(p netip.Prefix) netip.Addr {
	b := p.Addr().AsSlice()
	for bit := p.Bits(); bit < len(b)*8; bit++ {
		b[bit/8] |= 0x80 >> (bit % 8)
	}
	addr, _ := netip.AddrFromSlice(b)
	return addr
}

// disguises returns addr and the IPv6 addresses that can lead to it.
func disguises(addr netip.Addr) []netip.Addr {
	if !addr.Is4() {
		return []netip.Addr{addr, addr.WithZone("eth0")}
	}
	forms := []netip.Addr{addr}
	for base, offset := range map[string]int{
		"::ffff:0:0": 12, "::": 12, "::ffff:0:0:0": 12, // mapped, compatible, translated
		"64:ff9b::": 12, "64:ff9b:1::": 12, "2002::": 2, "2001::": 4, // NAT64, 6to4, Teredo
	} {
		b := netip.MustParseAddr(base).As16()
		copy(b[offset:], addr.AsSlice())
		forms = append(forms, netip.AddrFrom16(b))
	}
	return forms
}

func TestGuardRefusesEverySpecialPurposeRange(t *testing.T) {
	g := newGuard(nil, true)
	for _, p := range prefixes(registries) {
		for _, addr := range append(disguises(p.Addr()), disguises(last(p))...) {
			if g.check(target{secure: true}, addr) == nil {
				t.Errorf("%s, of %s, is allowed", addr, p)
			}
		}
	}
}

func TestGuardAllowsThePublicAddressesNextToThem(t *testing.T) {
	for addr := range strings.FieldsSeq(`1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
		169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 192.167.255.255 192.169.0.0 198.17.255.255
		198.20.0.0 223.255.255.255 ::ffff:11.0.0.0 2001:200:: 2001:db9:: 2003:: 2620:4f:8001::`) {
		if err := newGuard(nil, false).check(target{secure: true}, netip.MustParseAddr(addr)); err != nil {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func TestGuardSettings(t *testing.T) {
	secure, plain, strict := target{secure: true}, target{}, target{httpsOnly: true}
	for _, c := range []struct {
		networks  string
		allowHTTP bool
		target    target
		addr      string
		allowed   bool
	}{
		{"", false, plain, "11.0.0.1", false},
		{"", true, plain, "11.0.0.1", true},
		{"", true, strict, "11.0.0.1", false},
		{"", true, plain, "10.0.0.1", false},
		{"10.0.0.0/24", false, strict, "10.0.0.1", true},
		{"10.0.0.0/24", false, plain, "::ffff:10.0.0.1", true},
		{"::ffff:10.0.0.0/120", false, plain, "10.0.0.1", true},
		{"10.0.0.0/24", false, secure, "10.0.1.1", false},
		{"10.0.0.0/24", false, plain, "11.0.0.1", false},
		{"64:ff9b::/96", false, secure, "64:ff9b::11.0.0.1", true},
		{"64:ff9b::/96", false, plain, "64:ff9b::11.0.0.1", false},
		{"64:ff9b::/96", false, secure, "64:ff9b::10.0.0.1", false},
	} {
		if err := newGuard(prefixes(c.networks), c.allowHTTP).check(c.target, netip.MustParseAddr(c.addr)); (err == nil) != c.allowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

package httpio

import (
	"math/rand/v2"
	"net/http"
	"net/netip"
	"time"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// refusalDelay comes before a 429, so that a caller who ignores it costs one request a second for each connection.
// Up to as much again is added by chance, or a flood's connections would all come back in one burst.
const refusalDelay = time.Second

// Admit takes the result of authenticating c.Who, and refuses a caller who comes too often or has too much under way.
//
// A right key always passes its address's limit: behind a proxy, all callers have one address.
func (c *Call) Admit(authentication error) error {
	var refusal error
	switch {
	case problem.Is(authentication, http.StatusUnauthorized) && !c.router.wrongKeys.Take(network(c.RemoteAddr)):
		refusal = problem.New(http.StatusTooManyRequests, "", "too many wrong keys have come from this address (--max-wrong-keys); %v", authentication)
	case authentication != nil:
		return authentication
	default:
		refusal = c.router.accounts.Admit(c.Who)
		if refusal == nil {
			refusal = c.count()
		}
		if refusal == nil {
			c.ClaimConnection()
			c.Request = c.WithContext(c.Who.Own(c.Context()))
			return nil
		}
	}
	c.delayRefusal()
	return refusal
}

// SlowGuesses counts the refusal of a lease as a wrong key, and delays it once the address has sent too many.
// The status stays, since a worker whose lease was lost must learn that even behind a guesser's proxy.
func (c *Call) SlowGuesses(err error) error {
	wrong := problem.Is(err, http.StatusUnauthorized) || problem.Is(err, http.StatusConflict)
	if wrong && !c.router.wrongKeys.Take(network(c.RemoteAddr)) {
		c.ReleaseMemory()
		c.delayRefusal()
	}
	return err
}

func (c *Call) delayRefusal() {
	_ = wait.For(c.Context(), refusalDelay+rand.N(refusalDelay)) // a caller who has gone needs no delay
}

// network returns an IPv4 address, or the /64 of an IPv6 one, which one host may have all of.
func network(remote string) string {
	address, _ := netip.ParseAddrPort(remote) // all others count as one
	if ip := address.Addr().Unmap(); ip.Is6() {
		return netip.PrefixFrom(ip.WithZone(""), 64).Masked().String()
	}
	return address.Addr().String()
}

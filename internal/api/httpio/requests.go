package httpio

import (
	"context"
	"net/http"
	"sync"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// requests counts each account's requests under way.
type requests struct {
	mu        sync.Mutex
	byAccount map[string]*accountRequests
}

type accountRequests struct {
	id       string
	underWay int
	// turns has a value for each of them that has a turn, or is next to have one.
	turns chan struct{}
}

// begin returns nil if the account has its limit of requests under way already.
func (r *requests) begin(account string, limit int) *accountRequests {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.byAccount[account]
	if a == nil {
		a = &accountRequests{id: account, turns: make(chan struct{}, turnsPerAccount)}
		r.byAccount[account] = a
	}
	if a.underWay >= limit {
		return nil
	}
	a.underWay++
	return a
}

func (r *requests) end(a *accountRequests) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a.underWay--
	if a.underWay == 0 {
		delete(r.byAccount, a.id)
	}
}

// count refuses a customer's request past --max-account-requests. The operator's keys and workers have no limit.
func (c *Call) count() error {
	if !c.Who.IsLimited() {
		return nil
	}
	limit := c.router.limits.MaxAccountRequests
	if c.Who.Guest != "" {
		most := max(limit/account.GuestsPart, 1)
		c.guest = c.router.requests.begin("guest "+c.Who.Guest, most)
		if c.guest == nil {
			return problem.New(http.StatusTooManyRequests, "", "%d requests are under way with this job token or link; let some end", most)
		}
	}
	c.account = c.router.requests.begin(c.Who.Share(), limit)
	if c.account == nil {
		return problem.New(http.StatusTooManyRequests, "", "the account has %d requests under way (--max-account-requests), waits and streams included; let some end", limit)
	}
	return nil
}

// finish gives back all that the call has taken.
func (c *Call) finish() {
	c.EndTurn()
	c.ReleaseMemory()
	c.endWait()
	if c.account != nil {
		c.router.requests.end(c.account)
	}
	if c.guest != nil {
		c.router.requests.end(c.guest)
	}
}

type claimKey struct{}

// WithClaim returns the context of a connection. claim is called when a request on it has shown
// a valid key and has been admitted, with its account, or with "" if it is the operator's.
func WithClaim(ctx context.Context, claim func(account string)) context.Context {
	return context.WithValue(ctx, claimKey{}, claim)
}

// ClaimConnection tells the server that c.Who is known, so that the connection is not closed to make room for a stranger's.
func (c *Call) ClaimConnection() {
	claim, ok := c.Context().Value(claimKey{}).(func(string))
	if ok && c.Who.Role != "" {
		claim(c.Who.Share())
	}
}

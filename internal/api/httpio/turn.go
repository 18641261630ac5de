package httpio

import (
	"context"
	"net/http"
	"runtime"

	"github.com/ringback-dev/ringback/internal/support/fair"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/throttle"
)

const (
	turnsPerAccount = 2
	// accountKiBPerSecond paces an account's large bodies and answers, to about a quarter of a core.
	accountKiBPerSecond = 64 << 10
)

var errNoTurn = problem.New(http.StatusServiceUnavailable, "", "too many answers are being made (--client-timeout has passed); try again")

// turns bounds the answers that are being built and the large bodies that are being decoded. Their size is not known
// beforehand, so it is their number that bounds their memory. A turn never lasts while a client is waited for.
type turns struct {
	// customers and pages are shared by the accounts. A page takes the most, since HTML can make its data 20 times as long.
	customers, pages *fair.Pool
	operator         *fair.Pool
	pace             *throttle.Buckets
}

func newTurns() turns {
	return turns{
		customers: fair.NewPool(int64(min(max(runtime.GOMAXPROCS(0), 4), 8))),
		pages:     fair.NewPool(2),
		operator:  fair.NewPool(16), // of which one role has half
		pace:      throttle.NewWithBurst(accountKiBPerSecond, accountKiBPerSecond),
	}
}

// TakeTurn waits until the call may read and encode its answer. The turn ends with [Call.KeepAnswer],
// [Call.EndTurn] or the call. The call may yet be refused for the size of its answer.
func (c *Call) TakeTurn() error { return c.takeTurn(c.router.turns.customers) }

// TakePageTurn is [Call.TakeTurn] for a page of the dashboard.
func (c *Call) TakePageTurn() error { return c.takeTurn(c.router.turns.pages) }

func (c *Call) takeTurn(pool *fair.Pool) error {
	if c.turn != nil || c.Who.Role == "" {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(c.Context(), c.router.clientTimeout, errNoTurn)
	defer cancel()
	if c.account == nil {
		pool = c.router.turns.operator
	} else if err := c.awaitPace(ctx); err != nil {
		return err
	}
	err := pool.Take(ctx, c.owner(), 1)
	if err != nil {
		c.leaveAccountTurn()
		return err
	}
	c.turn = pool
	return nil
}

// awaitPace takes one of the account's own turns, and waits there until the account has paid
// for its earlier bytes. So an account that is ahead of its pace occupies nothing that others need.
func (c *Call) awaitPace(ctx context.Context) error {
	select {
	case c.account.turns <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := c.router.turns.pace.AwaitCredit(ctx, c.Who.Share())
	if err != nil {
		c.leaveAccountTurn()
	}
	return err
}

func (c *Call) leaveAccountTurn() {
	if c.account != nil {
		<-c.account.turns
	}
}

// EndTurn ends the call's turn, if it has one.
func (c *Call) EndTurn() {
	if c.turn != nil {
		c.turn.Give(c.owner(), 1)
		c.turn = nil
		c.leaveAccountTurn()
	}
}

// chargeBytes counts what a customer's call has decoded, read or encoded in its turn against the account's pace.
func (c *Call) chargeBytes(bytes int) {
	if c.turn != nil && c.Who.IsLimited() && bytes >= freeMemory {
		c.router.turns.pace.Charge(c.Who.Share(), bytes>>10)
	}
}

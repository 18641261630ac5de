// Package throttle owns the rates at which one caller may use a node.
package throttle

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/support/wait"
)

// Buckets has a token bucket for each of the callers that were seen last.
type Buckets struct {
	perSecond, burst int
	buckets          *lru.Cache[string, *rate.Limiter]
}

// New returns buckets that fill at a rate, and hold five seconds' worth.
func New(perSecond int) *Buckets { return NewWithBurst(perSecond, 5*perSecond) }

// NewWithBurst returns buckets that fill at a rate, and hold burst tokens.
func NewWithBurst(perSecond, burst int) *Buckets {
	buckets, _ := lru.New[string, *rate.Limiter](20_000) // it refuses only a size of 0
	return &Buckets{perSecond, burst, buckets}
}

func (b *Buckets) of(caller string) *rate.Limiter {
	bucket, ok := b.buckets.Get(caller)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(b.perSecond), b.burst)
		b.buckets.Add(caller, bucket)
	}
	return bucket
}

// Take takes a token, if the caller has one.
func (b *Buckets) Take(caller string) bool { return b.of(caller).Allow() }

// Charge takes tokens for work that has been done already, and may leave the caller in debt.
func (b *Buckets) Charge(caller string, tokens int) {
	b.of(caller).ReserveN(time.Now(), min(tokens, b.burst))
}

// InDebt reports whether more has been charged than the caller had.
func (b *Buckets) InDebt(caller string) bool {
	bucket, ok := b.buckets.Peek(caller)
	return ok && bucket.Tokens() < 0
}

// AwaitCredit waits until the caller's present debt, if it has one, has been paid.
func (b *Buckets) AwaitCredit(ctx context.Context, caller string) error {
	if !b.InDebt(caller) {
		return nil
	}
	seconds := -b.of(caller).Tokens() / float64(b.perSecond)
	return wait.For(ctx, time.Duration(seconds*float64(time.Second)))
}

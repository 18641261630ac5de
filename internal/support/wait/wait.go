// Package wait has the one way to sleep that a context can end.
package wait

import (
	"context"
	"time"
)

// For sleeps for a time, or returns the cause of ctx if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Wake leaves a value in a channel with room for one, unless one is there already.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

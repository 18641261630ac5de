package account

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// GuestsPart is what one job token or link has of its account's limits on requests: one in so many.
const GuestsPart = 16

// Admit refuses a customer's request past the account's rate. The operator's keys and workers have no limit.
func (s *Service) Admit(who Caller) error {
	if who.Guest != "" && !s.guestRates.Take(who.Guest) {
		return problem.New(http.StatusTooManyRequests, "", "too many requests have come with this job token or link; slow down")
	}
	if !who.IsLimited() || s.rates.Take(who.Share()) {
		return nil
	}
	return problem.New(http.StatusTooManyRequests, "", "the account has made too many requests (--max-account-rate); slow down, and wait with Prefer: wait in place of polling")
}

// What some requests count for on top of themselves, since they cost the server far more than others.
const (
	// ChangeCost is that of a change to an endpoint or the start of a replay. Each may leave rows that no limit on storage counts.
	ChangeCost = 20
	// RotationCost is that of a new secret, which may have all the account's lanes read again.
	RotationCost = 80
	// BytesPerRequest of an idempotency record count as one more.
	BytesPerRequest = 64
)

// Charge counts a customer's request as so many more against the account's rate.
func (s *Service) Charge(who Caller, requests int) {
	if who.IsLimited() && requests > 0 {
		s.rates.Charge(who.Share(), requests)
	}
}

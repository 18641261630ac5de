package account

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/wire"
)

// Admit refuses a customer's request past the account's rate. The operator's keys and workers have no limit.
func (s *Service) Admit(who Caller) error {
	if who.Role != wire.RoleAccount || s.rates.Take(who.Account) {
		return nil
	}
	return problem.New(http.StatusTooManyRequests, "", "the account has made too many requests (--max-account-rate); slow down, and wait with Prefer: wait in place of polling")
}

const (
	// A change of settings counts as so many requests, and one more for so many bytes of its idempotency record.
	requestsPerChange = 20
	bytesPerRequest   = 64
)

// ChargeChange counts a customer's change of settings, or start of a replay, against the account's rate.
// Each makes the account's lanes read again, and may leave rows that no limit on storage counts.
func (s *Service) ChargeChange(who Caller, recordBytes int) {
	if who.Role == wire.RoleAccount {
		s.rates.Charge(who.Account, requestsPerChange+recordBytes/bytesPerRequest)
	}
}

package account

import (
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/wire"
)

// requestCost is about the time of the writer's that a request takes.
const requestCost = 50 * time.Microsecond

// Admit refuses a customer's request past the account's rate. The operator's keys and workers have no limit.
func (s *Service) Admit(who Caller) error {
	if who.Role != wire.RoleAccount || s.rates.Take(who.Account) {
		return nil
	}
	return problem.New(http.StatusTooManyRequests, "", "the account has made too many requests (--max-account-rate); slow down, and wait with Prefer: wait in place of polling")
}

// Charge counts against an account's rate the time that its filters have kept all other writes waiting.
func (s *Service) Charge(id string, took time.Duration) {
	if requests := int(took / requestCost); requests > 0 {
		s.rates.Charge(id, requests)
	}
}

// CheckDebt refuses a new job of an account that has been charged past its rate.
func (s *Service) CheckDebt(id string) error {
	if s.rates.InDebt(id) {
		return problem.New(http.StatusTooManyRequests, "", "the filters of the account's endpoints take too long for this many jobs (--max-account-rate); slow down, or simplify them")
	}
	return nil
}

package native_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// flood sends requests all at once, runs meanwhile while some are held back, and returns how many were let through.
func flood(t *testing.T, c servertest.Caller, requests int, words string, meanwhile func()) (passed int64) {
	var all sync.WaitGroup
	var through atomic.Int64
	for range requests {
		all.Go(func() {
			if a := c.Do("GET /v1/jobs", ""); a.Status != http.StatusTooManyRequests {
				through.Add(1)
			} else if a.WantProblem(a.Status, words); a.Header.Get("Retry-After") == "" {
				t.Error("a 429 has no Retry-After")
			}
		})
	}
	servertest.Eventually(t, "the flood to begin", func() bool { return through.Load() >= 5 })
	meanwhile()
	all.Wait()
	meanwhile()
	return through.Load()
}

func TestWrongKeysAreLimitedAndRightOnesFromTheSameAddressPass(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxWrongKeys = 10 })
	passed := flood(t, s.As("rb_account_wrong"), 300, "too many wrong keys", func() {
		s.Account("acme", `{}`).Do("GET /v1/jobs", "").Want(http.StatusOK) // a key that no cache has seen
	})
	if passed < 50 || passed > 150 {
		t.Errorf("%d of 300 wrong keys were answered at once, want about 50", passed)
	}
}

func TestForgedLeasesAreSlowedAndARealOneStillWorks(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxWrongKeys = 1 })
	s.Account("acme", `{}`).Submit(`{}`)
	_, lease := s.Claim()
	forger, began := s.As("rb_lease_"+strings.Repeat("A", 48)), time.Now()
	for range 6 {
		forger.Do("POST /v1/lease/succeed", `{}`).Want(http.StatusConflict)
	}
	if time.Since(began) < time.Second {
		t.Error("six forged leases were answered at once, and the burst is five")
	}
	lease.Do("POST /v1/lease/succeed", `{}`).Want(http.StatusOK)
}

func TestOneAccountsFloodIsLimitedAndNoOtherIs(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 4 })
	loud, quiet := s.Account("loud", `{}`), s.Account("quiet", `{}`)
	passed := flood(t, loud, 200, "--max-account-rate", func() {
		for range 5 {
			quiet.Submit(`{}`)
			s.Submit(`{"account":"loud"}`)
		}
	})
	if passed < 20 || passed > 60 {
		t.Errorf("%d of 200 requests passed, want about 20", passed)
	}
}

func TestChangesOfSettingsCountForMoreOfAnAccountsRate(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 40 })
	loud := s.Account("loud", `{}`)
	passed := 0
	for loud.Do("POST /v1/accounts/me/secret/rotate", `{}`, "Idempotency-Key", fmt.Sprint(passed)).Status == http.StatusOK {
		passed++
	}
	if passed < 2 || passed > 10 {
		t.Errorf("%d changes passed at a rate that lets 200 requests pass, want about 3", passed)
	}
	s.Account("quiet", `{}`).Submit(`{}`)
}

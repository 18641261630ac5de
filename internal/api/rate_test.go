package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/servertest"
	"github.com/ringback-dev/ringback/wire"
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

func TestCostlyFiltersOnJobsAreCutShortAndChargedToTheirAccount(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 10 })
	loud, r := s.Account("loud", `{}`), servertest.NewReceiver(t)
	for range 20 {
		s.Do("POST /v1/endpoints", `{"account":"loud","url":"`+r.URL+`","filter":"data.input.all(n, n > 0)"}`).Want(http.StatusCreated)
	}
	body := fmt.Sprintf(`{"account":"loud","input":[%s1]}`, strings.Repeat("1,", 3000))
	loud.Submit(body)
	id := servertest.Decode[wire.Feed](s.Do("GET /v1/feed?account=loud", "")).Data[0].ID
	if e := servertest.Decode[wire.EventDetail](s.Do("GET /v1/events/"+id, "")); len(e.Deliveries) == 0 || len(e.Skipped) < 15 {
		t.Errorf("%d filters were run, and these not: %+v", len(e.Deliveries), e.Skipped)
	}
	servertest.Eventually(t, "the account to be refused", func() bool { return s.Do("POST /v1/jobs", body).Status == http.StatusTooManyRequests })
	s.Account("quiet", `{}`).Submit(`{}`)
}

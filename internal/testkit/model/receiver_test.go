package model

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/webhook"
)

// receiver verifies each webhook, answers it by luck, and remembers both.
type receiver struct {
	t    *testing.T
	base string
	step *atomic.Int64

	mu        sync.Mutex
	luck      *rand.Rand
	failRate  float64
	verifiers map[string]*webhook.Verifier
	arrivals  []arrival
}

// visit names a delivery as its receiver sees it.
type visit struct{ path, event string }

type arrival struct {
	visit
	urlVersion, status int
	step               int64
	timestamp, body    string
}

func newReceiver(t *testing.T, seed uint64, step *atomic.Int64) *receiver {
	server := servertest.NewReceiver(t)
	r := &receiver{t: t, base: server.URL, step: step, luck: rand.New(rand.NewPCG(seed, 1)), failRate: 0.2, verifiers: map[string]*webhook.Verifier{}}
	server.Answer(r.answer)
	return r
}

func (r *receiver) url(path string, version int) string {
	return fmt.Sprint(r.base, path, "?v=", version)
}

func (r *receiver) trust(path, secret string) {
	v, err := webhook.NewStandard(secret)
	if err != nil {
		r.t.Fatal(err)
	}
	v.Tolerance = 0 // the time is compared with the log's instead
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verifiers[path] = v
}

func (r *receiver) answer(w http.ResponseWriter, hook servertest.Webhook) {
	r.mu.Lock()
	defer r.mu.Unlock()
	path, version, _ := strings.Cut(hook.Path, "?v=")
	if err := r.verifiers[path].Verify(hook.Header, hook.Body); err != nil {
		r.t.Errorf("at %s: %v", path, err)
	}
	a := arrival{
		visit: visit{path, hook.Header.Get("Webhook-Id")}, status: http.StatusOK, step: r.step.Load(),
		timestamp: hook.Header.Get("Webhook-Timestamp"), body: string(hook.Body),
	}
	a.urlVersion, _ = strconv.Atoi(version)
	if r.luck.Float64() < r.failRate {
		a.status = []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusInternalServerError}[r.luck.IntN(3)]
	}
	r.arrivals = append(r.arrivals, a)
	w.WriteHeader(a.status)
}

func (r *receiver) fail(rate float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failRate = rate
}

func (r *receiver) all() []arrival {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.arrivals)
}

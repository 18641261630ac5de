package servertest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Webhook is a request that a [Receiver] has had.
type Webhook struct {
	// Path includes the query.
	Path   string
	Header http.Header
	Body   []byte
}

// Receiver is a customer's server on loopback. It answers 200 until told otherwise.
type Receiver struct {
	*httptest.Server
	t testing.TB

	mu       sync.Mutex
	answer   func(http.ResponseWriter, Webhook)
	webhooks []Webhook
}

// NewReceiver starts a receiver, which stops when the test ends.
func NewReceiver(t testing.TB) *Receiver {
	r := NewUnstartedReceiver(t)
	r.Start()
	return r
}

// NewUnstartedReceiver is for a test that sets up TLS first.
func NewUnstartedReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return
		}
		webhook := Webhook{req.RequestURI, req.Header, body}
		r.mu.Lock()
		r.webhooks = append(r.webhooks, webhook)
		answer := r.answer
		r.mu.Unlock()
		if answer != nil {
			answer(w, webhook)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

// Answer has f answer from now on.
func (r *Receiver) Answer(f func(http.ResponseWriter, Webhook)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = f
}

// Status has the receiver answer with a status from now on.
func (r *Receiver) Status(status int) {
	r.Answer(func(w http.ResponseWriter, _ Webhook) { w.WriteHeader(status) })
}

// All returns the webhooks so far, in the order they came.
func (r *Receiver) All() []Webhook {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.webhooks)
}

// Wait returns all webhooks once there are at least n.
func (r *Receiver) Wait(n int) []Webhook {
	r.t.Helper()
	Eventually(r.t, fmt.Sprint(n, " webhooks"), func() bool { return len(r.All()) >= n })
	return r.All()
}

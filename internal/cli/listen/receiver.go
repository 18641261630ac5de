// Package listen owns the two ways to get webhooks onto a developer's machine:
// a receiver that verifies and prints them, and a forwarder that makes them
// from an account's feed.
package listen

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/verifier"
	"github.com/ringback-dev/ringback/webhook"
)

// Outcome is what became of one webhook.
type Outcome struct {
	// Result is verified, refused, forwarded, skipped or failed.
	Result string `json:"result"`
	// Type is known when forwarding, and Path when receiving.
	Type   string `json:"type,omitempty"`
	Path   string `json:"path,omitempty"`
	Detail string `json:"detail,omitempty"`
	Body   string `json:"body,omitempty"`
}

// Receiver answers 204 to a webhook that one of its secrets signed, and otherwise 401 with the reason.
type Receiver struct {
	Contracts []*contract.Contract
	// Secrets returns at least one. It is asked again when none matches, since an
	// endpoint is usually added, with a secret of its own, once its receiver runs.
	Secrets func(context.Context) ([]string, error)
	// Report is called for one webhook at a time.
	Report func(Outcome)

	mu    sync.Mutex
	known []string
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, webhook.DefaultMaxBodyBytes))
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = r.verify(req, body)
	}
	if err != nil {
		r.Report(Outcome{Result: "refused", Path: req.URL.Path, Detail: err.Error(), Body: string(body)})
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	r.Report(Outcome{Result: "verified", Path: req.URL.Path, Body: string(body)})
	w.WriteHeader(http.StatusNoContent)
}

func (r *Receiver) verify(req *http.Request, body []byte) error {
	claim, err := verifier.Read(req.Header, r.Contracts...)
	if err != nil {
		return err
	}
	signed := func() bool {
		return slices.ContainsFunc(r.known, func(secret string) bool { return claim.SignedBy(secret, body) })
	}
	if !signed() {
		r.known, err = r.Secrets(req.Context())
		if err != nil {
			return err
		}
		if !signed() {
			return claim.Check(r.known[0], body)
		}
	}
	return claim.CheckTime(time.Now(), webhook.DefaultTolerance)
}

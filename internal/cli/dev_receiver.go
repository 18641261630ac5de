package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/webhook"
	"github.com/ringback-dev/ringback/wire"
)

// receiver is the demo customer's server. It verifies and prints webhooks.
type receiver struct {
	url      string
	server   *http.Server
	verifier *webhook.Verifier
	// arrivals carries what awaitEnd needs. Once nobody waits, it fills and the rest is dropped.
	arrivals chan arrival

	mu  sync.Mutex
	out io.Writer
}

// arrival is a job's last webhook, or one that did not verify.
type arrival struct {
	job string
	err error
}

func startReceiver(secret string, out io.Writer) (*receiver, error) {
	verifier, err := webhook.NewStandard(secret)
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receiver{url: "http://" + l.Addr().String() + "/webhooks", verifier: verifier, arrivals: make(chan arrival, 1024), out: out}
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(l) }() // It ends with close.
	return r, nil
}

// close lets the last answer out, or its delivery would count as failed.
func (r *receiver) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = r.server.Shutdown(ctx)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, webhook.DefaultMaxBodyBytes))
	if err == nil {
		err = r.verifier.Verify(req.Header, body)
	}
	if err != nil {
		r.printf("REFUSED   %v\n\n", err)
		http.Error(w, err.Error(), http.StatusUnauthorized)
		r.tell(arrival{err: err})
		return
	}
	var event struct {
		Type string `json:"type"`
		Data struct {
			ID     string         `json:"id"`
			Status wire.JobStatus `json:"status"`
		} `json:"data"`
	}
	_ = json.Unmarshal(body, &event, wire.Options) // A published event's data has any shape; its type comes first.
	r.printf("verified  %s\n%s\n\n", event.Type, body)
	if event.Data.Status.Final() {
		r.tell(arrival{job: event.Data.ID})
	}
}

func (r *receiver) tell(a arrival) {
	select {
	case r.arrivals <- a:
	default:
	}
}

// awaitEnd returns nil once a finished job's last webhook has verified.
func (r *receiver) awaitEnd(ctx context.Context, job string, patience time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the sample job's last webhook did not arrive within %v", patience))
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case a := <-r.arrivals:
			if a.err != nil || a.job == job {
				return a.err
			}
		}
	}
}

// printf keeps the demo's text and the webhooks from interleaving.
func (r *receiver) printf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(r.out, format, args...)
}

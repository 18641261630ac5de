package httpworker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ringback-dev/ringback/internal/support/wait"
)

const (
	probePause = 250 * time.Millisecond
	// probeStay is how long a connection must stay open. Docker's port accepts one and closes it while nothing listens behind.
	probeStay = 250 * time.Millisecond
)

// readiness keeps a worker from claiming while its service takes no connections. The jobs
// stay queued meanwhile, so they spend neither runs nor time, and other workers can have them.
type readiness struct {
	address string
	log     *slog.Logger
	up      atomic.Bool
	// probing lets one slot probe for all.
	probing sync.Mutex
}

func newReadiness(u *url.URL, log *slog.Logger) *readiness {
	// The scheme is the name of its default port.
	return &readiness{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)), log: log}
}

func (r *readiness) markDown() { r.up.Store(false) }

// Await returns once the service takes connections, or ctx has ended.
func (r *readiness) Await(ctx context.Context) {
	r.probing.Lock()
	defer r.probing.Unlock()
	warned := false
	for !r.up.Load() && ctx.Err() == nil {
		err := r.probe(ctx)
		if err == nil {
			r.up.Store(true)
			r.log.Info("the queue's service takes connections", "address", r.address)
			return
		}
		if !warned && ctx.Err() == nil {
			r.log.Warn("the queue's jobs wait until its service takes connections", "address", r.address, "error", err)
			warned = true
		}
		_ = wait.For(ctx, probePause) // The loop sees the end of ctx.
	}
}

// probe sends no request, since a service may take any for a job.
func (r *readiness) probe(ctx context.Context) error {
	conn, err := dialer.DialContext(ctx, "tcp", r.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.SetReadDeadline(time.Now().Add(probeStay))
	if err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

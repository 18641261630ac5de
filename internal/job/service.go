// Package job owns a job's life: admission under its account's quota, its
// place in a queue, the lease of its worker, and its files. Every change of
// status goes through status.go, which commits it together with its event.
package job

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/support/throttle"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// Options are what the service stands on.
type Options struct {
	Store     *store.Store
	Blobs     blob.Store
	Disks     *capacity.Disks
	Box       *seal.Box
	Accounts  *account.Service
	Contracts *account.Contracts
	Endpoints *endpoint.Service
	Events    *event.Service
	Egress    *egress.Client
	Stats     *stats.Service
	Metrics   *telemetry.Metrics
	Tracer    *telemetry.Tracer
	Config    *config.Server
	Log       *slog.Logger
}

// Service is the jobs of one installation.
type Service struct {
	Options
	skipped *throttle.Buckets
	// defaultServed is set once the default queue is known to have had a worker.
	defaultServed atomic.Bool
	// schemas has the schema to show for each queue that has one.
	schemas map[string][]byte

	mu sync.Mutex
	// unremoved are the blobs that no row names any more, and that could not be removed at once.
	unremoved []string
}

// New returns the service, and makes the configured queues.
func New(o Options) (*Service, error) {
	names := []string{config.DefaultQueue, o.Config.AccessfulQueue, o.Config.ExtractQueue}
	for name := range o.Config.Queues {
		names = append(names, name)
	}
	schemas, err := shownSchemas(o.Config)
	if err != nil {
		return nil, err
	}
	s := &Service{Options: o, skipped: throttle.New(skippedKiBPerSecond), schemas: schemas}
	return s, o.Store.Write(store.Scope{Queues: names}, func(tx *store.Tx) error {
		for _, name := range names {
			ensureQueue(tx, name)
		}
		return nil
	})
}

func scopeOf(id store.ID) store.Scope { return store.Scope{Jobs: []int64{id.Seq}} }

// chunk is how many jobs background work handles in one write.
const chunk = 200

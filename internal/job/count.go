package job

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// count has a job's new status measured once it has committed. A job that has ended gets a span for its last run.
func (s *Service) count(tx *store.Tx, j *store.Job) {
	// The hook must not keep the job's content, nor see later changes.
	id := j.ID
	queue := j.Queue
	status := j.Status
	failure := j.ErrorCode
	parent := j.Trace
	began := j.RunStarted
	tx.OnCommit(func() {
		s.Metrics.Jobs.WithLabelValues(queue, string(status)).Inc()
		if !status.Final() || began == 0 {
			return
		}
		if span := s.Tracer.Continue(parent, "run job", trace.SpanKindConsumer, began.Time()); span.Recording() {
			span.End(failure, attribute.String("ringback.job.id", id.String()), attribute.String("ringback.queue", queue))
		}
	})
}

// Gauges returns the numbers of the queues, which are the same on every node.
func (s *Service) Gauges() []telemetry.Gauge {
	byQueue := func(name, help string, of func(*store.Queue) int64) telemetry.Gauge {
		return telemetry.Gauge{Name: name, Help: help, Label: "queue", Read: func(ctx context.Context, set telemetry.Setter) error {
			queues, err := s.Store.Queues(ctx)
			for _, q := range queues {
				set(float64(of(q)), q.Name)
			}
			return err
		}}
	}
	return []telemetry.Gauge{
		byQueue("queued_jobs", "Jobs that wait, the delayed ones included.", func(q *store.Queue) int64 { return q.Waiting }),
		byQueue("running_jobs", "Jobs that workers are running.", func(q *store.Queue) int64 { return q.Running }),
	}
}

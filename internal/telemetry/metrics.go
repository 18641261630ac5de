// Package telemetry owns what a node tells the operator's monitoring: Prometheus
// metrics and OpenTelemetry traces. No metric has a label that grows with the customers.
package telemetry

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ringback-dev/ringback/wire"
)

// Metrics count what this node has done since it started.
type Metrics struct {
	registry *prometheus.Registry

	Events, Deliveries, Rejections, Unsent prometheus.Counter
	// Attempts is by the status that each leaves its delivery in.
	Attempts         map[wire.DeliveryStatus]prometheus.Counter
	AttemptTime, Lag prometheus.Histogram
	// Jobs is by queue and the status that a job's event announces.
	Jobs *prometheus.CounterVec

	requests              *prometheus.HistogramVec
	commitTime, batchSize prometheus.Histogram
}

const prefix = "ringback_"

// NewMetrics returns them all at zero.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: prefix + name + "_total", Help: help}
	}
	seconds := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: prefix + name + "_seconds", Help: help, Buckets: []float64{.001, .005, .025, .1, .25, 1, 5, 15, 60, 300}}
	}
	m := &Metrics{
		registry:    registry,
		Events:      add.NewCounter(counter("events", "Events stored.")),
		Deliveries:  add.NewCounter(counter("deliveries", "Deliveries made for those events.")),
		Rejections:  add.NewCounter(counter("rejections", "Messages from SQL or a broker that could not be accepted.")),
		Unsent:      add.NewCounter(counter("unsent_deliveries", "Deliveries abandoned because their endpoint was disabled or deleted.")),
		Attempts:    map[wire.DeliveryStatus]prometheus.Counter{},
		AttemptTime: add.NewHistogram(seconds("attempt", "How long attempts took.")),
		Lag:         add.NewHistogram(seconds("delivery_lag", "From an event to the start of its delivery's first attempt.")),
		Jobs:        add.NewCounterVec(counter("job_events", "Changes of status that jobs have announced."), []string{"queue", "status"}),
		requests:    add.NewHistogramVec(seconds("http_request", "How long requests took, long polls included."), []string{"route", "code"}),
		commitTime:  add.NewHistogram(seconds("commit", "From the start of a batch until it was on disk.")),
		batchSize: add.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "commit_writes", Help: "Writes that shared a commit.", Buckets: prometheus.ExponentialBuckets(1, 4, 6),
		}),
	}
	attempts := add.NewCounterVec(counter("attempts", "Attempts, by the status that they left their delivery in."), []string{"status"})
	for _, status := range []wire.DeliveryStatus{wire.DeliverySucceeded, wire.DeliveryRetrying, wire.DeliveryAbandoned} {
		m.Attempts[status] = attempts.WithLabelValues(string(status))
	}
	return m
}

// Served counts a request. route is its pattern.
func (m *Metrics) Served(route string, code int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(code)).Observe(took.Seconds())
}

// Committed counts a batch.
func (m *Metrics) Committed(writes int, took time.Duration) {
	m.commitTime.Observe(took.Seconds())
	m.batchSize.Observe(float64(writes))
}

// Handler answers a scrape. While the database is away, it leaves out the gauges that are read from there.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

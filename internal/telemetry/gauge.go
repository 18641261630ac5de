package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Gauge is a number that is read at each scrape.
type Gauge struct {
	Name, Help string
	// Label, if not empty, names what tells its values apart.
	Label string
	// Read calls set with each value, and its label's if it has one.
	Read func(ctx context.Context, set Setter) error
}

// Setter takes one value of a gauge.
type Setter func(value float64, label ...string)

// Watch adds gauges.
func (m *Metrics) Watch(gauges ...Gauge) {
	for _, g := range gauges {
		var labels []string
		if g.Label != "" {
			labels = []string{g.Label}
		}
		m.registry.MustRegister(collector{g, prometheus.NewDesc(prefix+g.Name, g.Help, labels, nil)})
	}
}

type collector struct {
	Gauge
	desc *prometheus.Desc
}

func (c collector) Describe(to chan<- *prometheus.Desc) { to <- c.desc }

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	var read []prometheus.Metric
	err := c.Read(ctx, func(value float64, label ...string) {
		read = append(read, prometheus.MustNewConstMetric(c.desc, prometheus.GaugeValue, value, label...))
	})
	if err != nil {
		read = []prometheus.Metric{prometheus.NewInvalidMetric(c.desc, err)}
	}
	for _, metric := range read {
		to <- metric
	}
}

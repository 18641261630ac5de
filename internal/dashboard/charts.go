package dashboard

import (
	"fmt"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/stats"
)

// period returns the one that the request chooses, or else the usual one.
func (r *request) period(usual string) stats.Period {
	r.form.suggest("period", usual)
	switch r.form.Get("period") {
	case "1h":
		return r.d.Stats.Last(60, time.Minute)
	case "7d":
		return r.d.Stats.Last(42, 4*time.Hour)
	}
	return r.d.lastDay()
}

func (d *dashboard) lastDay() stats.Period { return d.Stats.Last(24, time.Hour) }

func each[T any](items []T, value func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

func whole(v float64) string { return count(int64(v)) }

func attemptsChart(title string, p stats.Period, t stats.Traffic) chart {
	succeeded := each(t.Steps, func(a stats.Attempts) float64 { return float64(a.Succeeded) })
	all := each(t.Steps, func(a stats.Attempts) float64 { return float64(a.Count()) })
	c, top := newChart(title, p, all, whole)
	outcomes := func(a stats.Attempts) string {
		return fmt.Sprintf("%s succeeded, %s failed", count(a.Succeeded), count(a.Failed))
	}
	for i, a := range t.Steps {
		c.Steps[i].Text = outcomes(a)
	}
	c.Summary = outcomes(t.Attempts)
	c.Shapes = []shape{{"good", bars(make([]float64, p.Steps), succeeded, top)}, {"bad", bars(succeeded, all, top)}}
	return c
}

// ofAttempts returns a figure of each step that had attempts.
func ofAttempts(t stats.Traffic, figure func(stats.Attempts) float64) []float64 {
	return each(t.Steps, func(a stats.Attempts) float64 {
		if a.Count() == 0 {
			return none
		}
		return figure(a)
	})
}

func failureChart(p stats.Period, t stats.Traffic) chart {
	rates := ofAttempts(t, func(a stats.Attempts) float64 { return 100 * a.FailureRate() })
	c, top := newChart("Failures", p, rates, outOf100)
	c.Summary = percent(t.FailureRate()) + " of attempts"
	c.Shapes = []shape{{"bad", bars(make([]float64, p.Steps), rates, top)}}
	return c
}

func latencyChart(p stats.Period, t stats.Traffic) chart {
	means := ofAttempts(t, func(a stats.Attempts) float64 { return a.Latency().Seconds() * 1000 })
	c, top := newChart("Latency", p, means, func(v float64) string { return seconds(v / 1000) })
	c.Shapes = []shape{{"line", line(means, top)}, {"dots", dots(means, top)}}
	c.Summary = "no attempts"
	if t.Count() > 0 {
		c.Summary = duration(t.Latency()) + " on average"
	}
	return c
}

func levelChart(title string, p stats.Period, l stats.Level) chart {
	peaks := each(l.Peaks, func(n int64) float64 { return float64(n) })
	c, top := newChart(title, p, peaks, whole)
	c.Summary = fmt.Sprintf("%s now, %s at most", count(l.Now), count(slices.Max(l.Peaks)))
	c.Shapes = []shape{{"area", area(peaks, top)}, {"line", line(peaks, top)}}
	return c
}

package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/wire"
)

// chart is drawn in a box that is one unit wide for each step and 100 high, which the page stretches.
type chart struct {
	Title string
	// Summary says in words what it shows.
	Summary string
	// Top and Middle label its scale.
	Top, Middle string
	Shapes      []shape
	Steps       []step
	// Ticks are the times along its foot, in the Clock form of app.js.
	Ticks []wire.Time
	Clock string
}

// shape is an SVG path.
type shape struct{ Class, Path string }

// step is what pointing at a part of the chart tells.
type step struct {
	At   wire.Time
	Text string
}

// none is a step that has no value, where a line has a gap.
const none = -1

// newChart returns an empty chart, and the value at its top.
func newChart(title string, p stats.Period, values []float64, format func(float64) string) (c chart, top float64) {
	top = roundUp(slices.Max(values))
	c = chart{Title: title, Top: format(top), Middle: format(top / 2), Clock: "time"}
	ticks := 6
	days := int(p.Start(p.Steps).Sub(p.Start(0).Time).Hours() / 24)
	if days > 1 {
		c.Clock = "date"
		ticks = days
	}
	for i, v := range values {
		s := step{At: p.Start(i), Text: "no attempts"}
		if v != none {
			s.Text = format(v)
		}
		c.Steps = append(c.Steps, s)
		if i%(p.Steps/ticks) == 0 {
			c.Ticks = append(c.Ticks, s.At)
		}
	}
	return c, top
}

// roundUp returns the next round number whose half is round too.
func roundUp(v float64) float64 {
	unit := math.Pow(10, math.Ceil(math.Log10(max(v, 2)))-1)
	return max(2, math.Ceil(v/unit/2)*2*unit)
}

// bars draws columns from one height to another. A value that is not 0 is never too thin to see.
func bars(from, to []float64, top float64) string {
	var path strings.Builder
	for i := range to {
		if height := to[i] - from[i]; height > 0 {
			thick := max(100*height/top, 1.5)
			fmt.Fprintf(&path, "M%d.12 %.1fh.76v%.1fh-.76z", i, min(100-100*to[i]/top, 100-thick), thick)
		}
	}
	return path.String()
}

// line joins the values.
func line(values []float64, top float64) string {
	var path strings.Builder
	for i, v := range values {
		y := 100 - 100*v/top
		switch {
		case v == none:
		case i == 0 || values[i-1] == none:
			fmt.Fprintf(&path, "M%d.5 %.1f", i, y)
		default:
			fmt.Fprintf(&path, "L%d.5 %.1f", i, y)
		}
	}
	return path.String()
}

// dots marks the values between two gaps, which a line would not show.
func dots(values []float64, top float64) string {
	var path strings.Builder
	for i, v := range values {
		if v != none && (i == 0 || values[i-1] == none) && (i == len(values)-1 || values[i+1] == none) {
			fmt.Fprintf(&path, "M%d.5 %.1fh0", i, 100-100*v/top)
		}
	}
	return path.String()
}

// area fills what is under a line that has no gaps.
func area(values []float64, top float64) string { return line(values, top) + "V100H.5z" }

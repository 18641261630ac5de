package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"
)

// target is the bound that a figure should keep.
type target struct {
	bound  float64
	atMost bool
	format func(float64) string
}

func percent(v float64) string { return fmt.Sprintf("%.0f%%", 100*v) }
func times(v float64) string   { return fmt.Sprintf("%.1f×", v) }
func mib(v float64) string     { return fmt.Sprintf("%.0f MiB", v) }
func seconds(v float64) string { return fmt.Sprintf("%.2f s", v) }
func rate(v float64) string    { return fmt.Sprintf("%.0f/s", v) }
func millis(d time.Duration) string {
	return fmt.Sprintf("%.2f ms", float64(d)/float64(time.Millisecond))
}

func atLeast(bound float64, format func(float64) string) target { return target{bound, false, format} }
func atMost(bound float64, format func(float64) string) target  { return target{bound, true, format} }

// row prints a figure beside its target.
func row(work string, figure float64, t target, detail string) {
	verdict := "met"
	sign := "≥"
	if t.atMost {
		sign = "≤"
	}
	if t.atMost && figure > t.bound || !t.atMost && figure < t.bound {
		verdict = "MISSED"
	}
	fmt.Printf("%-46s %9s  %s %-8s %-6s  %s\n", work, t.format(figure), sign, t.format(t.bound), verdict, detail)
}

// note prints a figure that has no target.
func note(work, figure, detail string) { fmt.Printf("%-46s %9s  %19s %s\n", work, figure, "", detail) }

func (b *bench) describeMachine() {
	cpu := "an unknown CPU"
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); m != nil {
		cpu = string(m[1])
	}
	f := must(os.Create(filepath.Join(b.dir, "sync")))
	defer f.Close()
	syncs := timeEach(500, func() {
		must(f.Write(make([]byte, 4096)))
		check(f.Sync())
	})
	fmt.Printf("%d cores of %s, %s; a disk sync takes %s (p99 %s)\n\n", runtime.NumCPU(), cpu, runtime.Version(), millis(quantile(syncs, 0.5)), millis(quantile(syncs, 0.99)))
}

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

func timeEach(n int, f func()) (all []time.Duration) {
	for range n {
		all = append(all, timed(f))
	}
	return all
}

func quantile(all []time.Duration, q float64) time.Duration {
	slices.Sort(all)
	return all[int(q*float64(len(all)-1))]
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

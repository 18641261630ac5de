package main

import (
	"cmp"
	"fmt"
	"slices"
)

// comparison is the median round of a load beside its yardstick.
type comparison struct {
	result
	yardstick result
	// least and most are the ratios of the other rounds' extremes.
	least, most float64
}

// compare has the two take turns, since a shared machine's speed drifts within a run.
func compare(yardstick, work func() result) comparison {
	all := make([]comparison, *rounds)
	for i := range all {
		all[i].yardstick = yardstick()
		all[i].result = work()
	}
	slices.SortFunc(all, func(a, b comparison) int { return cmp.Compare(a.ratio(), b.ratio()) })
	median := all[(len(all)-1)/2]
	median.least = all[0].ratio()
	median.most = all[len(all)-1].ratio()
	return median
}

func (c comparison) ratio() float64 { return c.perSecond / c.yardstick.perSecond }

func (c comparison) row(work string, least float64) {
	row(work, c.ratio(), atLeast(least, percent), fmt.Sprintf("%s; against %s; rounds %s to %s", c.result, rate(c.yardstick.perSecond), percent(c.least), percent(c.most)))
}

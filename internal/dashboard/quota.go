package dashboard

import "github.com/ringback-dev/ringback/wire"

// meter is one of a quota's limits, and how much of it is used.
type meter struct {
	Used, Limit int64
	// Of is "job" or "unit".
	Of string
}

// countsJobs is false for a quota of units alone, whose jobs are 0.
func countsJobs(q wire.Quota) bool { return q.Units == nil || q.Jobs > 0 }

func meters(q *wire.QuotaUsage) (all []meter) {
	if countsJobs(q.Quota) {
		all = append(all, meter{q.Used, q.Jobs, "job"})
	}
	if q.Units != nil {
		all = append(all, meter{*q.UsedUnits, *q.Units, "unit"})
	}
	return all
}

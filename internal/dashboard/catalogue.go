package dashboard

import (
	"cmp"
	"slices"

	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/wire"
)

var jobEvents = map[wire.JobStatus]string{
	wire.JobQueued:        "A job was accepted and waits for a worker.",
	wire.JobRunning:       "A worker began a job, or another iteration of it.",
	wire.JobSucceeded:     "A job ended well, and its result is ready.",
	wire.JobFailed:        "A job ended with an error.",
	wire.JobCanceled:      "A job was canceled.",
	wire.JobQuotaExceeded: "A job was refused because the quota is used up.",
}

// catalogue returns the operator's event types and those of jobs, by name.
func (d *dashboard) catalogue(r *request) ([]wire.EventType, error) {
	described, err := d.Events.EventTypes(r.Context(), r.Who, wire.Page{Limit: paging.MaxLimit})
	all := described.Data
	for status, description := range jobEvents {
		all = append(all, wire.EventType{Name: "job." + string(status), EventTypeChange: wire.EventTypeChange{Description: description}})
	}
	// The operator's own description of a job's event comes first, and so stays.
	slices.SortStableFunc(all, func(a, b wire.EventType) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b wire.EventType) bool { return a.Name == b.Name }), err
}

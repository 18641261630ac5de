package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// waitsFor says what a queued job waits for, unless that is only its turn.
func waitsFor(job wire.Job) string {
	switch job.WaitingFor {
	case wire.WaitWorker:
		return "waiting for its queue to get a worker"
	case wire.WaitMaxRunning:
		return "waiting for another of the account's jobs to end (max_running)"
	case wire.WaitRunAt:
		return "waiting until " + when(job.RunAt)
	case wire.WaitRetry:
		return "waiting to be tried again at " + when(job.RunAt)
	default:
		return ""
	}
}

func queuedState(job wire.Job) string {
	parts := []string{"queued"}
	if job.Stage != "" {
		parts[0] += " for " + job.Stage
	}
	if job.RunAt.IsZero() {
		parts = append(parts, number(job.QueuePosition)+" of "+number(job.QueueTotal))
	}
	reason := waitsFor(job)
	wait := job.EstimatedWaitSeconds
	if reason != "" {
		parts = append(parts, reason)
	} else if wait != nil && *wait > 0 {
		parts = append(parts, fmt.Sprint("about ", time.Duration(*wait)*time.Second))
	}
	return strings.Join(parts, ", ")
}

func stateOf(job wire.Job) string {
	switch {
	case job.QueuePosition != nil:
		return queuedState(job)
	case job.Status == wire.JobPending:
		return "being fetched"
	case job.Status == wire.JobQuotaPending:
		return "waiting for quota"
	case job.Percent != nil:
		return strings.Join(strings.Fields(fmt.Sprintf("%s %s %.0f%%", job.Status, job.Stage, *job.Percent)), " ")
	}
	return strings.TrimSpace(string(job.Status) + " " + job.Stage)
}

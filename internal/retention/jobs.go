package retention

import (
	"context"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// longestWait is how long past its expiry a job waits for its webhooks. It outlasts the built-in
// retry schedules, and keeps an endpoint that is slow on purpose from storing files for ever.
const longestWait = 7 * 24 * time.Hour

// jobSweep removes the jobs that have expired. A long backlog makes many that must stay,
// so it searches outside the writer, and goes on from where it has come to.
type jobSweep struct {
	Sweeper
	after store.ExpiredJob
}

func (s *jobSweep) step(ctx context.Context) (more bool, err error) {
	page, err := s.Store.ExpiredJobs(ctx, s.after, s.Store.Now(), chunk)
	if err != nil {
		return false, err
	}
	paused, err := s.pausedLanes(ctx, page.Rows)
	if err != nil {
		return false, err
	}
	free, err := removable(ctx, s.Store.Reader, page.Rows, paused, s.Store.Now())
	if err != nil {
		return false, err
	}
	for len(free) > 0 {
		free, err = store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) ([]*store.ExpiredJob, error) { return s.remove(ctx, tx, free, paused) })
		if err != nil {
			return false, err
		}
	}
	s.after = store.ExpiredJob{}
	if page.More {
		s.after = *page.Rows[len(page.Rows)-1]
	}
	return page.More, nil
}

// remove takes as many of the jobs as suit one write, and returns the others.
func (s *jobSweep) remove(ctx context.Context, tx *store.Tx, expired []*store.ExpiredJob, paused []store.LaneID) (left []*store.ExpiredJob, err error) {
	// A replay may have given one a delivery since.
	left, err = removable(ctx, tx.Read, expired, paused, tx.Now())
	if err != nil {
		return nil, err
	}
	jobs, err := tx.JobsAt(ctx, seqsOf(left))
	if len(jobs) == 0 {
		return nil, err
	}
	removed := map[int64]bool{}
	for i := 0; i < len(jobs) && !tx.Full(); i++ {
		removed[jobs[i].Seq] = true
		s.Jobs.Remove(tx, &jobs[i])
	}
	return slices.DeleteFunc(left, func(j *store.ExpiredJob) bool { return removed[j.Seq] }), err
}

// pausedLanes returns the paused endpoints of the accounts that have yet to be sent events of these jobs.
func (s *jobSweep) pausedLanes(ctx context.Context, expired []*store.ExpiredJob) (paused []store.LaneID, err error) {
	if len(expired) == 0 {
		return nil, nil
	}
	lanes, err := s.Store.UnfinishedLanes(ctx, seqsOf(expired))
	if err != nil {
		return nil, err
	}
	asked := map[string]bool{}
	for _, l := range lanes {
		if asked[l.Account] {
			continue
		}
		asked[l.Account] = true
		own, err := s.Endpoints.PausedLanes(ctx, l.Account)
		if err != nil {
			return nil, err
		}
		paused = append(paused, own...)
	}
	slices.Sort(paused)
	return paused, nil
}

// removable leaves out the jobs whose webhooks are still on their way, so that the output is there when one arrives.
// A paused endpoint may never be resumed, so no job waits for it. paused is sorted.
func removable(ctx context.Context, from store.Reader, expired []*store.ExpiredJob, paused []store.LaneID, now store.Instant) ([]*store.ExpiredJob, error) {
	if len(expired) == 0 {
		return nil, nil
	}
	lanes, err := from.UnfinishedLanes(ctx, seqsOf(expired))
	awaited := map[int64]bool{}
	for _, l := range lanes {
		if _, isPaused := slices.BinarySearch(paused, l.Lane); !isPaused {
			awaited[l.Job] = true
		}
	}
	waits := func(j *store.ExpiredJob) bool { return awaited[j.Seq] && now < j.Expires.Add(longestWait) }
	return slices.DeleteFunc(slices.Clone(expired), waits), err
}

func seqsOf(jobs []*store.ExpiredJob) []int64 {
	seqs := make([]int64, len(jobs))
	for i, j := range jobs {
		seqs[i] = j.Seq
	}
	return seqs
}

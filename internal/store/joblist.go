package store

import (
	"context"
	"math"
	"strings"

	"github.com/ringback-dev/ringback/wire"
)

// JobFilter selects jobs. An empty field selects all.
type JobFilter struct {
	Account, Queue string
	Status         wire.JobStatus
}

// Jobs lists jobs.
func (r Reader) Jobs(ctx context.Context, f JobFilter, w Window) (Page[Job], error) {
	match := new(where)
	addIf(match, "account = ?", f.Account)
	addIf(match, "queue = ?", f.Queue)
	addIf(match, "status = ?", f.Status)
	by, err := r.sparsestJobIndex(ctx, match, w)
	if err != nil {
		return Page[Job]{}, err
	}
	return jobs.newest(ctx, r, by, match, w)
}

// sparsestJobIndex picks, of the terms' columns, the one with the fewest rows in
// the window. A database's statistics know only averages, and so would walk a busy
// account's whole history to find a rare status. This samples each index instead.
func (r Reader) sparsestJobIndex(ctx context.Context, match *where, w Window) (best string, err error) {
	from, to := w.newestFirst()
	oldest := int64(math.MaxInt64)
	for i, term := range match.terms {
		by := strings.TrimSuffix(term, " = ?")
		if len(match.terms) == 1 {
			return by, nil
		}
		// The further back its 200th row lies, the sparser an index is; 0 means that it has fewer.
		term, order := r.pinned(by, "?", " DESC")
		reach, err := value[int64](ctx, r, "SELECT seq FROM jobs INDEXED BY jobs_by_"+by+" WHERE "+term+
			" AND seq BETWEEN ? AND ? ORDER BY "+order+"seq DESC LIMIT 1 OFFSET 200", match.args[i], from, to)
		if err != nil || reach == 0 {
			return by, err
		}
		if reach < oldest {
			best, oldest = by, reach
		}
	}
	return best, nil
}

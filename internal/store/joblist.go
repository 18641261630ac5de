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
	if r.shared {
		return jobs.newest(ctx, r, "", match, w)
	}
	index, err := r.sparsestJobIndex(ctx, match, w)
	if err != nil {
		return Page[Job]{}, err
	}
	return jobs.newest(ctx, r, index, match, w)
}

// sparsestJobIndex picks, of the terms' indexes, the one with the fewest rows in
// the window. SQLite's statistics know only averages, and so would walk a busy
// account's whole history to find a rare status. This samples each index instead.
func (r Reader) sparsestJobIndex(ctx context.Context, match *where, w Window) (best string, err error) {
	from, to := w.newestFirst()
	oldest := int64(math.MaxInt64)
	for i, term := range match.terms {
		index := "INDEXED BY jobs_by_" + strings.TrimSuffix(term, " = ?")
		if len(match.terms) == 1 {
			return index, nil
		}
		// The further back its 200th row lies, the sparser an index is; 0 means that it has fewer.
		reach, err := value[int64](ctx, r, "SELECT seq FROM jobs "+index+" WHERE "+term+
			" AND seq BETWEEN ? AND ? ORDER BY seq DESC LIMIT 1 OFFSET 200", match.args[i], from, to)
		if err != nil || reach == 0 {
			return index, err
		}
		if reach < oldest {
			best, oldest = index, reach
		}
	}
	return best, nil
}

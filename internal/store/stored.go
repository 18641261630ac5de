package store

import (
	"context"
	"strings"
)

// Stored counts bytes by where they are.
type Stored struct {
	// Files are in the blob store, and Rows in the database.
	Files, Rows int64
}

// Total is the bytes in both places.
func (s Stored) Total() int64 { return s.Files + s.Rows }

// Plus returns the sum.
func (s Stored) Plus(other Stored) Stored { return Stored{s.Files + other.Files, s.Rows + other.Rows} }

// Minus returns the difference.
func (s Stored) Minus(other Stored) Stored { return Stored{s.Files - other.Files, s.Rows - other.Rows} }

// InlinePrefix marks the key of a file that has no blob.
const InlinePrefix = "row-"

// IsInline reports whether a key is that of such a file.
func IsInline(key string) bool { return strings.HasPrefix(key, InlinePrefix) }

// StoredFile is what a file of a size takes.
func StoredFile(key string, size int64) Stored {
	if IsInline(key) {
		return Stored{Rows: size}
	}
	return Stored{Files: size}
}

// Stored is what the job adds to its account's count, besides its files. j may be nil.
func (j *Job) Stored() Stored {
	if j == nil || j.Unmeasured {
		return Stored{}
	}
	rows := slotWeight + len(j.Input) + len(j.StepInput) + len(j.Result) + len(j.Metadata) + len(j.FileURL) + len(j.Callback)
	lists := len(j.Inputs) + len(j.StepFiles) + len(j.Outputs)
	return Stored{Rows: int64(rows + lists)}
}

// AddStored changes an account's count. Its jobs, files and events do so as they come and go.
func (tx *Tx) AddStored(account string, change Stored) {
	if change == (Stored{}) {
		return
	}
	a, ok := tx.Account(account)
	if ok {
		a.Stored = a.Stored.Plus(change)
		tx.PutAccount(a)
	}
}

// StoredRows returns the bytes that all accounts together have in the database.
func (r Reader) StoredRows(ctx context.Context) (int64, error) {
	return value[int64](ctx, r, "SELECT CAST(coalesce(sum(row_bytes), 0) AS bigint) FROM ringback.accounts")
}

// UnmeasuredJobs returns some of the jobs from before sizes were recorded.
func (r Reader) UnmeasuredJobs(ctx context.Context, limit int) ([]*Job, error) {
	p, err := jobs.page(ctx, r, limit, r.indexedBy("jobs_unmeasured")+"WHERE unmeasured ORDER BY seq")
	return p.Rows, err
}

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

// StoredFile is what a file of a size takes.
func StoredFile(key string, size int64) Stored {
	if strings.HasPrefix(key, InlinePrefix) {
		return Stored{Rows: size}
	}
	return Stored{Files: size}
}

// Stored is what the job adds to its account's count. j may be nil.
func (j *Job) Stored() Stored {
	if j == nil || j.InputSize < 0 {
		return Stored{}
	}
	data := Stored{Rows: int64(slotWeight + len(j.Input) + len(j.Result) + len(j.FileURL) + len(j.Callback))}
	return data.Plus(StoredFile(j.InputFile, j.InputSize)).Plus(StoredFile(j.OutputFile, j.OutputSize))
}

// addStored keeps an account's count in step with its jobs and events.
func (tx *Tx) addStored(account string, change Stored) {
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
	p, err := jobs.page(ctx, r, limit, r.indexedBy("jobs_unmeasured")+"WHERE input_size < 0 ORDER BY seq")
	return p.Rows, err
}

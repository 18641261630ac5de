package store

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Job is a row of jobs.
type Job struct {
	ID
	Account, Queue string
	Status         wire.JobStatus
	// Ticket is the job's number in its queue, from its admission on.
	Ticket                    int64
	Sequence, Iteration, Runs int64

	Submitted, Admitted, Started, RunStarted, Finished, Expires Instant
	// Keep is how long the finished job stays: 0 for the retention setting, negative until it is deleted.
	Keep time.Duration

	LeaseHash    []byte
	LeaseExpires Instant

	// Contract, if not empty, takes the place of the account's.
	Contract string
	Stage    string
	Percent  float64 // negative if none has been reported

	FileName, InputFile string
	// Deduplicate has ContentHash set once the file is there.
	Deduplicate             bool
	ContentHash             string
	OutputFile, OutputName  string
	ErrorCode, ErrorMessage string
	FileURL, Callback       []byte // sealed
	Logs                    string
	Input, Result           []byte
}

var jobs = define("jobs", 1, table[int64, Job]{
	keyOf: func(j *Job) int64 { return j.Seq },
	weigh: func(j *Job) int { return len(j.Input) + len(j.Result) + len(j.Logs) },
	columns: func(j *Job) []column {
		return []column{
			{"seq", &j.Seq}, {"salt", &j.Salt}, {"account", &j.Account}, {"queue", &j.Queue}, {"status", &j.Status},
			{"ticket", &j.Ticket}, {"sequence", &j.Sequence}, {"iteration", &j.Iteration}, {"runs", &j.Runs},
			{"created", &j.Submitted}, {"admitted", &j.Admitted}, {"started", &j.Started}, {"run_started", &j.RunStarted},
			{"finished", &j.Finished}, {"expires", &j.Expires}, {"keep", &j.Keep},
			{"lease_hash", &j.LeaseHash}, {"lease_expires", &j.LeaseExpires},
			{"contract", &j.Contract}, {"stage", &j.Stage}, {"percent", &j.Percent},
			{"file_name", &j.FileName}, {"input_file", &j.InputFile}, {"deduplicate", &j.Deduplicate}, {"content_hash", &j.ContentHash},
			{"output_file", &j.OutputFile}, {"output_name", &j.OutputName},
			{"error_code", &j.ErrorCode}, {"error_message", &j.ErrorMessage},
			{"file_url", &j.FileURL}, {"callback", &j.Callback}, {"logs", &j.Logs}, {"input", &j.Input}, {"result", &j.Result},
		}
	},
})

// Job returns a job.
func (tx *Tx) Job(id ID) (Job, bool) {
	j, ok := tx.jobs.get(id.Seq)
	return j, ok && j.ID == id
}

// AddJob adds a job with an ID from [Tx.NewID].
func (tx *Tx) AddJob(j Job) { tx.jobs.insert(j) }

// PutJob replaces a job.
func (tx *Tx) PutJob(j Job) { tx.jobs.put(j) }

// DeleteJob removes a job's own row.
func (tx *Tx) DeleteJob(id ID) { tx.jobs.set(id.Seq, nil) }

func (tx *Tx) findJobs(ctx context.Context, limit int, clauses string, args ...any) ([]Job, error) {
	p, err := jobs.page(ctx, tx.Read, limit, clauses, args...)
	return tx.jobs.adopt(p.Rows), err
}

const unadmitted = "INDEXED BY jobs_unadmitted WHERE ticket = 0 AND finished = 0 AND status = ?"

// HeldJobs returns an account's oldest jobs in quota_pending.
func (tx *Tx) HeldJobs(ctx context.Context, account string, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, unadmitted+" AND account = ? ORDER BY seq", wire.JobQuotaPending, account)
}

// JobsOf returns some of an account's jobs.
func (tx *Tx) JobsOf(ctx context.Context, account string, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, "WHERE account = ?", account)
}

// LapsedJobs returns running jobs whose lease has run out.
func (tx *Tx) LapsedJobs(ctx context.Context, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, "WHERE lease_expires > 0 AND lease_expires <= ? ORDER BY lease_expires", tx.now)
}

const expired = `expires > 0 AND expires <= ? AND NOT EXISTS (
	SELECT 1 FROM events e CROSS JOIN deliveries d ON d.event = e.seq WHERE e.job > 0 AND e.job = jobs.seq AND d.due >= 0)`

// ExpiredJobs returns the seqs of finished jobs that have been kept long enough and have no delivery under way.
func (r Reader) ExpiredJobs(ctx context.Context, now Instant, limit int) ([]int64, error) {
	return values[int64](ctx, r, "SELECT seq FROM jobs WHERE "+expired+" ORDER BY expires LIMIT ?", now, limit)
}

// StillExpired returns those of them that no replay has given a delivery since.
func (tx *Tx) StillExpired(ctx context.Context, seqs []int64) ([]Job, error) {
	return tx.findJobs(ctx, len(seqs), "NOT INDEXED WHERE seq"+inList+" AND "+expired, list(seqs), tx.now)
}

// JobWithContent returns an account's unfinished or succeeded job whose input has this hash.
func (r Reader) JobWithContent(ctx context.Context, account, hash string) (*Job, error) {
	return jobs.one(ctx, r, `INDEXED BY jobs_by_content WHERE content_hash <> '' AND account = ? AND content_hash = ?
		AND (finished = 0 OR status = 'succeeded')`, account, hash)
}

// Job returns a job.
func (r Reader) Job(ctx context.Context, id ID) (*Job, error) {
	return jobs.one(ctx, r, byID, id.Seq, id.Salt)
}

// Unfetched is a job that waits for its file_url.
type Unfetched struct {
	ID
	Account string
}

// UnfetchedJobs returns the oldest few such jobs of each account, oldest first.
func (r Reader) UnfetchedJobs(ctx context.Context, perAccount int) ([]*Unfetched, error) {
	fields := func(u *Unfetched) []any { return []any{&u.Seq, &u.Salt, &u.Account} }
	p, err := scan(ctx, r, fields, nil, -1, `WITH RECURSIVE fetching (id) AS (
			SELECT min(account) FROM jobs `+unadmitted+`1
			UNION ALL SELECT (SELECT min(account) FROM jobs `+unadmitted+`1 AND account > id) FROM fetching WHERE id IS NOT NULL)
		SELECT j.seq, j.salt, j.account FROM fetching CROSS JOIN jobs j
		WHERE j.seq IN (SELECT seq FROM jobs `+unadmitted+`1 AND account = id ORDER BY seq LIMIT ?2) ORDER BY j.seq`, wire.JobPending, perAccount)
	return p.Rows, err
}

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

package store

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store/driver"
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
	// Trace is the traceparent of its submission, or empty.
	Trace   string
	Stage   string
	Percent float64 // negative if none has been reported

	FileName, InputFile string
	// NamedByURL says that FileName is only the end of FileURL, and gives way to the name that its server has for it.
	NamedByURL bool
	// InputSize is negative in a job of format 1 whose files have not been measured yet.
	InputSize, OutputSize int64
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
	scale: scale[Job]{
		func(j *Job) int { return len(j.Input) + len(j.Result) + len(j.Logs) },
		"coalesce(octet_length(input), 0) + coalesce(octet_length(result), 0) + octet_length(logs)",
	},
	lockRow: func(j *Job) Scope { return Scope{Accounts: []string{j.Account}, Queues: []string{j.Queue}} },
	columns: func(j *Job) []column {
		return []column{
			{"seq", &j.Seq}, {"salt", &j.Salt}, {"account", &j.Account}, {"queue", &j.Queue}, {"status", &j.Status},
			{"ticket", &j.Ticket}, {"sequence", &j.Sequence}, {"iteration", &j.Iteration}, {"runs", &j.Runs},
			{"created", &j.Submitted}, {"admitted", &j.Admitted}, {"started", &j.Started}, {"run_started", &j.RunStarted},
			{"finished", &j.Finished}, {"expires", &j.Expires}, {"keep", &j.Keep},
			{"lease_hash", &j.LeaseHash}, {"lease_expires", &j.LeaseExpires},
			{"contract", &j.Contract}, {"trace", &j.Trace}, {"stage", &j.Stage}, {"percent", &j.Percent},
			{"file_name", &j.FileName}, {"input_file", &j.InputFile}, {"deduplicate", &j.Deduplicate}, {"content_hash", &j.ContentHash},
			{"output_file", &j.OutputFile}, {"output_name", &j.OutputName},
			{"error_code", &j.ErrorCode}, {"error_message", &j.ErrorMessage},
			{"file_url", &j.FileURL}, {"callback", &j.Callback}, {"logs", &j.Logs}, {"input", &j.Input}, {"result", &j.Result},
			{"input_size", &j.InputSize}, {"output_size", &j.OutputSize}, {"named_by_url", &j.NamedByURL},
		}
	},
})

// Job returns a job.
func (tx *Tx) Job(id ID) (Job, bool) {
	j, ok := tx.jobs.get(id.Seq)
	return j, ok && j.ID == id
}

// AddJob adds a job with an ID from [Tx.NewID].
func (tx *Tx) AddJob(j Job) {
	tx.addStored(j.Account, j.Stored())
	tx.jobs.insert(j)
}

// PutJob replaces a job.
func (tx *Tx) PutJob(j Job) {
	before := tx.jobs.peek(j.Seq).Stored()
	tx.addStored(j.Account, j.Stored().Minus(before))
	tx.jobs.put(j)
}

// DeleteJob removes a job's own row.
func (tx *Tx) DeleteJob(id ID) {
	j := tx.jobs.peek(id.Seq)
	if j != nil {
		tx.addStored(j.Account, Stored{}.Minus(j.Stored()))
		tx.jobs.set(id.Seq, nil)
	}
}

// addOwners adds the accounts and queues of a scope's jobs. They never change, so they can be read before any lock is taken.
func (r Reader) addOwners(ctx context.Context, s *Scope) error {
	if len(s.Jobs) == 0 {
		return nil
	}
	p, err := scan(ctx, r, func(o *pair) []any { return []any{&o[0], &o[1]} }, nil, -1, "SELECT account, queue FROM ringback.jobs WHERE "+r.in("seq", "$1"), driver.ListOf(s.Jobs))
	for _, o := range p.Rows {
		s.Accounts = append(s.Accounts, o[0])
		s.Queues = append(s.Queues, o[1])
	}
	return err
}

func (tx *Tx) findJobs(ctx context.Context, limit int, clauses string, args ...any) ([]Job, error) {
	p, err := jobs.page(ctx, tx.Earlier, limit, clauses, args...)
	return tx.jobs.adopt(p.Rows), err
}

// unadmitted finds the jobs that have no ticket yet, and whose status is the first argument.
func (d dialect) unadmitted() string {
	return d.indexedBy("jobs_unadmitted") + "WHERE ticket = 0 AND finished = 0 AND status = $1"
}

// HeldJobs returns an account's oldest jobs in quota_pending.
func (tx *Tx) HeldJobs(ctx context.Context, account string, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, tx.unadmitted()+" AND account = $2 ORDER BY seq", wire.JobQuotaPending, account)
}

// JobsOf returns some of an account's jobs.
func (tx *Tx) JobsOf(ctx context.Context, account string, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, "WHERE account = $1", account)
}

// LapsedJobs returns running jobs whose lease has run out.
func (tx *Tx) LapsedJobs(ctx context.Context, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, "WHERE lease_expires > 0 AND lease_expires <= $1 ORDER BY lease_expires", tx.now)
}

// JobWithContent returns an account's unfinished or succeeded job whose input has this hash.
func (r Reader) JobWithContent(ctx context.Context, account, hash string) (*Job, error) {
	return jobs.one(ctx, r, r.indexedBy("jobs_by_content")+`WHERE content_hash <> '' AND account = $1 AND content_hash = $2
		AND (finished = 0 OR status = 'succeeded')`, account, hash)
}

// Job returns a job.
func (r Reader) Job(ctx context.Context, id ID) (*Job, error) {
	return jobs.one(ctx, r, byID, id.Seq, id.Salt)
}

// FetchingAccounts returns the accounts with jobs that wait for their file_url, at a seek each.
func (r Reader) FetchingAccounts(ctx context.Context) ([]string, error) {
	return values[string](ctx, r, `WITH RECURSIVE fetching (id) AS (
			SELECT min(account) FROM ringback.jobs `+r.unadmitted()+`
			UNION ALL SELECT (SELECT min(account) FROM ringback.jobs `+r.unadmitted()+` AND account > id) FROM fetching WHERE id IS NOT NULL)
		SELECT id FROM fetching WHERE id IS NOT NULL`, wire.JobPending)
}

// UnfetchedJobs returns an account's oldest such jobs.
func (r Reader) UnfetchedJobs(ctx context.Context, account string, limit int) ([]*ID, error) {
	p, err := scan(ctx, r, func(id *ID) []any { return []any{&id.Seq, &id.Salt} }, nil, limit,
		"SELECT seq, salt FROM ringback.jobs "+r.unadmitted()+" AND account = $2 ORDER BY seq", wire.JobPending, account)
	return p.Rows, err
}

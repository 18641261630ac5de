package store

import (
	"context"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/wire"
)

// Job is a row of jobs.
type Job struct {
	ID
	// Queue is the one that the customer named.
	Account, Queue string
	// Token is the Seq of the job token that submitted it, or 0.
	Token int64
	// StepQueue is where it waits or runs: Queue, or a step of that pipeline. NextSteps are those after it, between spaces.
	StepQueue, NextSteps string
	Status               wire.JobStatus
	Priority             int64
	// Ticket is the job's number in its line, from its admission on.
	Ticket int64
	// RunAt is set until a job that is delayed joins its line.
	RunAt                     Instant
	Sequence, Iteration, Runs int64
	// Units are those that its workers have reported, or negative if none has.
	Units int64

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

	// FileName is that of its first file, also before that is fetched and after it is dropped.
	FileName string
	// NamedByURL says that FileName is only the end of FileURL, and gives way to the name that its server has for it.
	NamedByURL bool
	// Unmeasured marks a job of format 1 that does not count in its account yet.
	Unmeasured bool
	// Deduplicate has ContentHash set once the file is there.
	Deduplicate             bool
	ContentHash             string
	ErrorCode, ErrorMessage string
	JobContent
}

// JobContent is the part of a job that may be large.
type JobContent struct {
	// StepFiles and StepInput, if set, are what a pipeline's present step gets in place of Inputs and Input.
	Inputs, StepFiles, Outputs JobFiles
	Input, StepInput, Result   []byte
	// FileURL has a URL on each line.
	FileURL, Callback []byte // sealed
	Metadata          []byte
	Logs              string
}

// Line names the line in which the job waits.
func (j *Job) Line() LineKey { return LineKey{j.Account, j.StepQueue} }

// InPipeline reports whether its queue has steps.
func (j *Job) InPipeline() bool { return j.StepQueue != j.Queue }

func (j *Job) stateColumns() []column {
	return []column{
		{"seq", &j.Seq}, {"salt", &j.Salt}, {"account", &j.Account}, {"token", &j.Token},
		{"queue", &j.Queue}, {"step_queue", &j.StepQueue}, {"next_steps", &j.NextSteps},
		{"status", &j.Status}, {"priority", &j.Priority}, {"ticket", &j.Ticket}, {"run_at", &j.RunAt},
		{"sequence", &j.Sequence}, {"iteration", &j.Iteration}, {"runs", &j.Runs}, {"units", &j.Units},
		{"created", &j.Submitted}, {"admitted", &j.Admitted}, {"started", &j.Started}, {"run_started", &j.RunStarted},
		{"finished", &j.Finished}, {"expires", &j.Expires}, {"keep", &j.Keep}, {"lease_hash", &j.LeaseHash}, {"lease_expires", &j.LeaseExpires},
		{"contract", &j.Contract}, {"trace", &j.Trace}, {"stage", &j.Stage}, {"percent", &j.Percent},
		{"file_name", &j.FileName}, {"named_by_url", &j.NamedByURL}, {"unmeasured", &j.Unmeasured},
		{"deduplicate", &j.Deduplicate}, {"content_hash", &j.ContentHash}, {"error_code", &j.ErrorCode}, {"error_message", &j.ErrorMessage},
	}
}

func (c *JobContent) contentColumns() []column {
	return []column{
		{"outputs", &c.Outputs}, {"inputs", &c.Inputs}, {"step_files", &c.StepFiles}, {"file_url", &c.FileURL}, {"callback", &c.Callback},
		{"metadata", &c.Metadata}, {"logs", &c.Logs}, {"input", &c.Input}, {"step_input", &c.StepInput}, {"result", &c.Result},
	}
}

// Bytes returns its size.
func (c *JobContent) Bytes() int {
	return len(c.Outputs) + len(c.Inputs) + len(c.StepFiles) + len(c.FileURL) + len(c.Callback) +
		len(c.Metadata) + len(c.Logs) + len(c.Input) + len(c.StepInput) + len(c.Result)
}

// contentBytes is [JobContent.Bytes] in SQL.
func contentBytes() string {
	var lengths []string
	for _, c := range new(JobContent).contentColumns() {
		lengths = append(lengths, "coalesce(octet_length("+c.name+"), 0)")
	}
	return strings.Join(lengths, " + ")
}

var jobs = define("jobs", 1, table[int64, Job]{
	keyOf:   func(j *Job) int64 { return j.Seq },
	scale:   scale[Job]{(*Job).Bytes, contentBytes()},
	lockRow: func(j *Job) Scope { return Scope{Accounts: []string{j.Account}, Queues: []string{j.StepQueue}} },
	columns: func(j *Job) []column { return append(j.stateColumns(), j.contentColumns()...) },
})

// JobState is a job without its content.
type JobState struct {
	Job
	ContentBytes int
}

var stateQuery = "SELECT " + namesOf(new(Job).stateColumns(), "jobs") + ", " + jobs.scale.sql + " FROM ringback.jobs " + byID

// JobState returns the state of a job, at a cost that does not follow the job's size.
func (r Reader) JobState(ctx context.Context, id ID) (*JobState, error) {
	fields := func(j *JobState) []any { return append(fieldsOf(j.stateColumns()), &j.ContentBytes) }
	return first(ctx, r, fields, stateQuery, id.Seq, id.Salt)
}

// JobOutputs returns a job that has only its ID, Account, Token, Status, FileName and Outputs.
func (r Reader) JobOutputs(ctx context.Context, id ID) (*Job, error) {
	fields := func(j *Job) []any {
		return []any{&j.Seq, &j.Salt, &j.Account, &j.Token, &j.Status, &j.FileName, &j.Outputs}
	}
	return first(ctx, r, fields, "SELECT seq, salt, account, token, status, file_name, outputs FROM ringback.jobs "+byID, id.Seq, id.Salt)
}

// Job returns a job.
func (tx *Tx) Job(id ID) (Job, bool) {
	j, ok := tx.jobs.get(id.Seq)
	return j, ok && j.ID == id
}

// AddJob adds a job with an ID from [Tx.NewID].
func (tx *Tx) AddJob(j Job) {
	tx.AddStored(j.Account, j.Stored())
	tx.jobs.insert(j)
}

// PutJob replaces a job.
func (tx *Tx) PutJob(j Job) {
	before := tx.jobs.peek(j.Seq).Stored()
	tx.AddStored(j.Account, j.Stored().Minus(before))
	tx.jobs.put(j)
}

// DeleteJob removes a job's own row.
func (tx *Tx) DeleteJob(id ID) {
	j := tx.jobs.peek(id.Seq)
	if j != nil {
		tx.AddStored(j.Account, Stored{}.Minus(j.Stored()))
		tx.jobs.set(id.Seq, nil)
	}
}

// addOwners adds the accounts and queues of a scope's jobs. A job's account never changes, so it can be
// read before any lock is taken. If the job has moved on to another queue meanwhile, its decision reaches for that lock.
func (r Reader) addOwners(ctx context.Context, s *Scope) error {
	if len(s.Jobs) == 0 {
		return nil
	}
	p, err := scan(ctx, r, func(o *pair) []any { return []any{&o[0], &o[1]} }, nil, -1, "SELECT account, step_queue FROM ringback.jobs WHERE "+r.in("seq", "$1"), driver.ListOf(s.Jobs))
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

package wire

import "encoding/json"

// JobStatus is where a job stands.
type JobStatus string

// The statuses of a job.
const (
	JobPending       JobStatus = "pending"
	JobQuotaPending  JobStatus = "quota_pending"
	JobQueued        JobStatus = "queued"
	JobRunning       JobStatus = "running"
	JobSucceeded     JobStatus = "succeeded"
	JobFailed        JobStatus = "failed"
	JobCanceled      JobStatus = "canceled"
	JobQuotaExceeded JobStatus = "quota_exceeded"
)

// Final reports whether a job keeps this status for good.
func (s JobStatus) Final() bool {
	return s == JobSucceeded || s == JobFailed || s == JobCanceled || s == JobQuotaExceeded
}

// Ringback's own codes for a job's error.
const (
	CodeWorkerFailed  = "worker_failed"
	CodeWorkerLost    = "worker_lost"
	CodeTimeout       = "timeout"
	CodeFetchFailed   = "fetch_failed"
	CodeInternal      = "internal_error"
	CodeCanceled      = "canceled"
	CodeQuotaExceeded = "quota_exceeded"
)

// WaitReason says what a queued job waits for.
type WaitReason string

// The reasons.
const (
	// WaitTurn is for the jobs ahead of it, or for a worker that is busy.
	WaitTurn WaitReason = "turn"
	// WaitWorker is for its queue to get any worker at all.
	WaitWorker WaitReason = "worker"
	// WaitMaxRunning is for one of its account's running jobs to end.
	WaitMaxRunning WaitReason = "max_running"
	// WaitRunAt is for the time that its submit named.
	WaitRunAt WaitReason = "run_at"
	// WaitRetry is for the end of the back-off after a failed run.
	WaitRetry WaitReason = "retry"
)

// File is one of a job's inputs or outputs.
type File struct {
	Name        string `json:"name"`
	Size        int64  `json:"size"`
	ContentType string `json:"content_type"`
	URL         string `json:"url,omitempty" doc:"Downloads an output. A job's needs a key, and a link does not."`
}

// Job is one piece of work. It is also the data of the job's events.
type Job struct {
	ID                   string          `json:"id"`
	Account              string          `json:"account"`
	Queue                string          `json:"queue"`
	Status               JobStatus       `json:"status" enum:"pending,quota_pending,queued,running,succeeded,failed,canceled,quota_exceeded"`
	Sequence             int64           `json:"sequence" doc:"Rises with each event."`
	Iteration            int64           `json:"iteration" doc:"Rises with each job.running event."`
	Stage                string          `json:"stage,omitempty"`
	Percent              *float64        `json:"percent,omitzero"`
	FileName             string          `json:"file_name,omitempty"`
	Files                []File          `json:"files,omitempty" doc:"Its inputs, in order."`
	Input                json.RawMessage `json:"input,omitzero"`
	Metadata             json.RawMessage `json:"metadata,omitzero"`
	Priority             int64           `json:"priority,omitzero"`
	Result               json.RawMessage `json:"result,omitzero"`
	Error                *JobError       `json:"error,omitzero"`
	OutputURL            string          `json:"output_url,omitempty" doc:"The output, or a zip of several. Needs the account's key."`
	Outputs              []File          `json:"outputs,omitempty"`
	Units                *int64          `json:"units,omitzero" doc:"What a succeeded job counts for, such as pages."`
	WaitingFor           WaitReason      `json:"waiting_for,omitempty" enum:"turn,worker,max_running,run_at,retry" doc:"While queued."`
	QueuePosition        *int64          `json:"queue_position,omitzero" doc:"From 1, while queued."`
	QueueTotal           *int64          `json:"queue_total,omitzero"`
	EstimatedWaitSeconds *int64          `json:"estimated_wait_seconds,omitzero"`
	Logs                 string          `json:"logs,omitempty" doc:"The end of the worker's standard error. Only an admin key sees it."`
	CreatedAt            Time            `json:"created_at"`
	RunAt                Time            `json:"run_at,omitzero" doc:"While it is delayed, the earliest start of its next run."`
	StartedAt            Time            `json:"started_at,omitzero"`
	FinishedAt           Time            `json:"finished_at,omitzero"`
	ExpiresAt            Time            `json:"expires_at,omitzero" doc:"When retention removes the job."`
}

// JobError says why a job did not succeed.
type JobError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// NewJob submits a job. In a multipart request these are form fields beside the parts "file".
// When the body is the file itself, they are the query's parameters.
type NewJob struct {
	Account       string          `json:"account,omitempty" doc:"Required with an admin key."`
	Queue         string          `json:"queue,omitempty" doc:"default by default."`
	FileURL       string          `json:"file_url,omitempty" doc:"Fetched after the job is accepted."`
	FileURLs      []string        `json:"file_urls,omitempty" doc:"Several files to fetch, in order."`
	FromJob       string          `json:"from_job,omitempty" doc:"A succeeded job whose outputs are this one's files."`
	Uploads       []string        `json:"uploads,omitempty" doc:"The URLs or ids of finished resumable uploads, in order."`
	FileName      string          `json:"file_name,omitempty" doc:"By default the upload's name, or the last part of file_url."`
	Input         json.RawMessage `json:"input,omitzero" doc:"Any JSON, handed to the worker."`
	Metadata      json.RawMessage `json:"metadata,omitzero" doc:"An object of up to 4 KiB, which the job and its events carry."`
	Priority      int64           `json:"priority,omitzero" minimum:"-1000" maximum:"1000" doc:"Among the account's own jobs, a higher one goes first."`
	RunAt         Time            `json:"run_at,omitzero" doc:"It starts no earlier."`
	WebhookURL    string          `json:"webhook_url,omitempty"`
	WebhookSecret string          `json:"webhook_secret,omitempty" doc:"Signs the callback; the account's secret by default."`
	WebhookEvents []string        `json:"webhook_events,omitempty" doc:"The event types for webhook_url, such as job.succeeded; all by default."`
}

// JobFilter selects jobs.
type JobFilter struct {
	Account string    `json:"account,omitempty"`
	Queue   string    `json:"queue,omitempty"`
	Status  JobStatus `json:"status,omitempty"`
	Span
	Page
}

// BulkCancel cancels the unfinished jobs that a list with the same filters would show.
type BulkCancel struct {
	Account string    `json:"account,omitempty"`
	Queue   string    `json:"queue,omitempty"`
	Status  JobStatus `json:"status,omitempty"`
	Span
	DryRun bool `json:"dry_run,omitzero" doc:"Only count them."`
}

// Canceled answers a [BulkCancel].
type Canceled struct {
	Count  int64 `json:"count"`
	DryRun bool  `json:"dry_run,omitzero"`
}

// Queue is a named line of jobs, and what it takes.
type Queue struct {
	Name              string          `json:"name"`
	Description       string          `json:"description,omitempty"`
	Schema            json.RawMessage `json:"schema,omitzero" doc:"The JSON Schema of a job's input."`
	Accepts           []string        `json:"accepts,omitempty" doc:"The media types of its files; any by default."`
	MinFiles          int             `json:"min_files"`
	MaxFiles          int             `json:"max_files"`
	Steps             []string        `json:"steps,omitempty" doc:"The stages of a pipeline."`
	Queued            int64           `json:"queued"`
	Running           int64           `json:"running"`
	AverageRunSeconds float64         `json:"average_run_seconds,omitzero"`
}

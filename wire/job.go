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
	Input                json.RawMessage `json:"input,omitzero"`
	Result               json.RawMessage `json:"result,omitzero"`
	Error                *JobError       `json:"error,omitzero"`
	OutputURL            string          `json:"output_url,omitempty" doc:"Needs the account's key."`
	QueuePosition        *int64          `json:"queue_position,omitzero" doc:"From 1, while queued."`
	QueueTotal           *int64          `json:"queue_total,omitzero"`
	EstimatedWaitSeconds *int64          `json:"estimated_wait_seconds,omitzero"`
	Logs                 string          `json:"logs,omitempty" doc:"The end of the worker's standard error. Only an admin key sees it."`
	CreatedAt            Time            `json:"created_at"`
	StartedAt            Time            `json:"started_at,omitzero"`
	FinishedAt           Time            `json:"finished_at,omitzero"`
	ExpiresAt            Time            `json:"expires_at,omitzero" doc:"When retention removes the job."`
}

// JobError says why a job did not succeed.
type JobError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// NewJob submits a job. In a multipart request these are form fields beside the part "file".
type NewJob struct {
	Account       string          `json:"account,omitempty" doc:"Required with an admin key."`
	Queue         string          `json:"queue,omitempty" doc:"default by default."`
	FileURL       string          `json:"file_url,omitempty" doc:"Fetched after the job is accepted."`
	FileName      string          `json:"file_name,omitempty" doc:"By default the upload's name, or the last part of file_url."`
	Input         json.RawMessage `json:"input,omitzero" doc:"Any JSON, handed to the worker."`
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

// Queue is a named line of jobs.
type Queue struct {
	Name              string  `json:"name"`
	Queued            int64   `json:"queued"`
	Running           int64   `json:"running"`
	AverageRunSeconds float64 `json:"average_run_seconds,omitzero"`
}

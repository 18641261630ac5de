package wire

import "encoding/json"

// WorkerHeader names the process behind a claim or a report of progress, for the dashboard's list of live workers.
const WorkerHeader = "Ringback-Worker"

// ClaimRequest asks a queue for jobs.
type ClaimRequest struct {
	Max          int  `json:"max,omitzero" doc:"1 by default, 1,000 at most."`
	SeveralFiles bool `json:"several_files,omitzero" doc:"The worker reads all of a job's files, so a queue that sets no max_files takes several."`
}

// Claim is a job and the lease that holds it.
type Claim struct {
	Job   Job    `json:"job"`
	Lease string `json:"lease" doc:"The bearer token of the /v1/lease routes."`
	// Traceparent is the W3C trace context of the job's submission, if it had one.
	Traceparent string `json:"traceparent,omitempty" doc:"The trace of the job's submission, for the worker's own spans."`
	// MaxOutputBytes is the server's --max-file-size.
	MaxOutputBytes int64 `json:"max_output_bytes" doc:"The largest output that the server takes, so that a worker can stop early."`
	// MaxOutputs is the server's --max-files.
	MaxOutputs int `json:"max_outputs" doc:"The most outputs that the server takes."`
	LeaseTerms
}

// LeaseTerms says how long a lease holds. The durations spare a worker from trusting its own clock.
type LeaseTerms struct {
	LeaseExpiresAt Time    `json:"lease_expires_at"`
	LeaseSeconds   float64 `json:"lease_seconds" doc:"Report progress well within this time, to renew the lease."`
	TimeoutSeconds float64 `json:"timeout_seconds" doc:"What is left of the run's time limit."`
}

// Progress renews a lease and says how far its job is.
type Progress struct {
	Stage        *string  `json:"stage,omitzero"`
	Percent      *float64 `json:"percent,omitzero" minimum:"0" maximum:"100"`
	NewIteration bool     `json:"new_iteration,omitzero" doc:"Sends another job.running event."`
}

// Output describes the file that a worker uploads.
type Output struct {
	Name string `json:"name,omitempty" doc:"The download's name. An extension alone, such as .pdf, goes after the input's name."`
}

// InlineOutput is an output file and its content.
type InlineOutput struct {
	Output
	Data []byte `json:"data"`
}

// Success ends a job well.
type Success struct {
	Result json.RawMessage `json:"result,omitzero"`
	Output *InlineOutput   `json:"output,omitzero" doc:"A small output file, which spares a request."`
	Units  *int64          `json:"units,omitzero" doc:"What the job counts for in the usage ledger, such as pages; 1 by default."`
	Logs   string          `json:"logs,omitempty" doc:"For the operator; the last 16 KiB are kept."`
}

// Failure ends a run badly.
type Failure struct {
	Code       string   `json:"code,omitempty" doc:"worker_failed by default."`
	Message    string   `json:"message,omitempty" doc:"For the customer."`
	Retry      bool     `json:"retry,omitzero" doc:"Run the job again if it has runs left."`
	RetryAfter *float64 `json:"retry_after,omitzero" minimum:"0" doc:"The seconds until then, in place of the queue's back-off."`
	Logs       string   `json:"logs,omitempty" doc:"For the operator; the last 16 KiB are kept."`
}

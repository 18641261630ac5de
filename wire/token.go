package wire

import "encoding/json"

// NewJobToken asks for a token that a page can use as its key.
type NewJobToken struct {
	Account       string          `json:"account,omitempty" doc:"Required with an admin key."`
	Queue         string          `json:"queue,omitempty" doc:"The one that it submits to; default by default."`
	Jobs          *int64          `json:"jobs,omitzero" minimum:"1" maximum:"10000" doc:"How many it may submit; 1 by default."`
	ExpiresIn     *int64          `json:"expires_in,omitzero" minimum:"1" doc:"Seconds; an hour by default, 7 days at most."`
	MaxFileSize   *int64          `json:"max_file_size,omitzero" minimum:"0" doc:"Lowers the limit on each file, in bytes."`
	Input         json.RawMessage `json:"input,omitzero" doc:"That of all its jobs, up to 64 KiB. Without it the page chooses."`
	Metadata      json.RawMessage `json:"metadata,omitzero" doc:"That of all its jobs. The page can read it, and cannot give its own."`
	WebhookURL    string          `json:"webhook_url,omitempty" doc:"The callback of all its jobs."`
	WebhookSecret string          `json:"webhook_secret,omitempty"`
	WebhookEvents []string        `json:"webhook_events,omitempty"`
}

// JobToken can submit some jobs, and follow, cancel and download those alone.
type JobToken struct {
	Token     string `json:"token" doc:"Shown once. It ends with the key that made it."`
	Account   string `json:"account"`
	Queue     string `json:"queue"`
	Jobs      int64  `json:"jobs"`
	ExpiresAt Time   `json:"expires_at"`
}

// NewLinks asks for links to a succeeded job's outputs.
type NewLinks struct {
	ExpiresIn *int64 `json:"expires_in,omitzero" minimum:"1" doc:"Seconds; an hour by default, 30 days at most."`
}

// Links download a job's outputs with no key. They end with their time, the job, or the key or token that made them.
type Links struct {
	OutputURL string `json:"output_url" doc:"The output, or a zip of several."`
	Outputs   []File `json:"outputs"`
	ExpiresAt Time   `json:"expires_at"`
}

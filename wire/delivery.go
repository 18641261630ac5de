package wire

// DeliveryStatus is where a delivery stands.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryRetrying  DeliveryStatus = "retrying"
	DeliverySucceeded DeliveryStatus = "succeeded"
	DeliveryAbandoned DeliveryStatus = "abandoned"
)

// Delivery is one event on its way to one endpoint or callback.
type Delivery struct {
	ID             string         `json:"id"`
	Account        string         `json:"account"`
	Event          string         `json:"event"`
	Type           string         `json:"type"`
	Job            string         `json:"job,omitempty"`
	Endpoint       string         `json:"endpoint,omitempty" doc:"Absent for a callback."`
	URL            string         `json:"url" doc:"Where the latest attempt went. A password and query values are masked."`
	Status         DeliveryStatus `json:"status" enum:"pending,retrying,succeeded,abandoned"`
	AttemptCount   int64          `json:"attempt_count"`
	LastAttemptAt  Time           `json:"last_attempt_at,omitzero"`
	LastStatusCode int64          `json:"last_status_code,omitzero"`
	LastError      string         `json:"last_error,omitempty"`
	NextAttemptAt  Time           `json:"next_attempt_at,omitzero"`
	CreatedAt      Time           `json:"created_at" doc:"The event's time."`
}

// DeliveryDetail is a delivery with all that was sent and answered.
type DeliveryDetail struct {
	Delivery
	Contract string    `json:"contract"`
	Body     string    `json:"body" doc:"The exact bytes of every attempt."`
	Attempts []Attempt `json:"attempts" doc:"Oldest first."`
}

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	Number     int64  `json:"number"`
	At         Time   `json:"at"`
	DurationMS int64  `json:"duration_ms"`
	StatusCode int64  `json:"status_code,omitzero"`
	Error      string `json:"error,omitempty"`
	Response   string `json:"response,omitempty" doc:"The start of the answer's body."`
}

// DeliveryFilter selects deliveries.
type DeliveryFilter struct {
	Account  string         `json:"account,omitempty"`
	Status   DeliveryStatus `json:"status,omitempty" enum:"pending,retrying,succeeded,abandoned"`
	Endpoint string         `json:"endpoint,omitempty"`
	Event    string         `json:"event,omitempty"`
	Job      string         `json:"job,omitempty"`
	Type     string         `json:"type,omitempty"`
	Span
}

// DeliveryQuery selects a page of the delivery log.
type DeliveryQuery struct {
	DeliveryFilter
	Page
}

// BulkReplay replays the deliveries that match. Since is required, and Status is abandoned by default.
type BulkReplay struct {
	DeliveryFilter
	DryRun bool `json:"dry_run,omitzero" doc:"Only count."`
}

// Replay is a bulk replay or a recovery, which goes on in the background.
type Replay struct {
	ID       string `json:"id,omitempty" doc:"Absent for a dry run."`
	Count    int64  `json:"count" doc:"The deliveries that matched when it began."`
	Queued   int64  `json:"queued" doc:"Those put back in line so far."`
	Finished bool   `json:"finished"`
}

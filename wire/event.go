package wire

import "encoding/json"

// NewEvent publishes an event.
type NewEvent struct {
	Account        string          `json:"account"`
	Type           string          `json:"type" example:"invoice.paid"`
	Data           json.RawMessage `json:"data" doc:"Any JSON. It is delivered byte for byte."`
	Subject        string          `json:"subject,omitempty" doc:"Events of one subject make their first attempts in order."`
	WebhookURL     string          `json:"webhook_url,omitempty" doc:"A callback for this event alone."`
	WebhookSecret  string          `json:"webhook_secret,omitempty"`
	IdempotencyKey string          `json:"idempotency_key,omitempty" doc:"As the Idempotency-Key header, but for each event of a batch."`
}

// Batch publishes several events, all or none.
type Batch struct {
	Events []NewEvent `json:"events"`
}

// Published acknowledges an event: it is on disk.
type Published struct {
	ID         string `json:"id"`
	Deliveries int    `json:"deliveries" doc:"How many destinations will get it."`
}

// Event is an immutable fact.
type Event struct {
	ID        string          `json:"id"`
	Account   string          `json:"account"`
	Type      string          `json:"type"`
	Subject   string          `json:"subject,omitempty"`
	Timestamp Time            `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
}

// EventDetail is an event and what became of it.
type EventDetail struct {
	Event
	Deliveries []Delivery `json:"deliveries"`
	Skipped    []Skip     `json:"skipped"`
}

// Skip is a destination that got no delivery of an event.
type Skip struct {
	Endpoint string `json:"endpoint,omitempty" doc:"Absent for the callback."`
	Reason   string `json:"reason" enum:"type,filter,filter_error,disabled,contract,no_secret"`
	Message  string `json:"message"`
}

// EventFilter selects events.
type EventFilter struct {
	Account string `json:"account,omitempty"`
	Type    string `json:"type,omitempty"`
	Job     string `json:"job,omitempty"`
	Span
	Page
}

// Feed is a page of an account's events, oldest first.
type Feed struct {
	Data []Event `json:"data"`
	Next string  `json:"next" doc:"Pass as after to go on, also when data is empty."`
}

// EventTypeChange describes an event type in the catalogue.
type EventTypeChange struct {
	Description string          `json:"description,omitempty"`
	Example     json.RawMessage `json:"example,omitzero" doc:"Sample data, which test events use."`
	Schema      json.RawMessage `json:"schema,omitzero" doc:"A JSON Schema that published data must match."`
}

// EventType is an entry of the catalogue.
type EventType struct {
	Name string `json:"name"`
	EventTypeChange
}

// The types of the operator's alerts.
const (
	AlertEndpointDisabled  = "endpoint.disabled"
	AlertDeliveryAbandoned = "delivery.abandoned"
	AlertEventRejected     = "event.rejected"
	AlertQuotaExhausted    = "quota.exhausted"
)

// Alert is the data of an operator's alert.
type Alert struct {
	Account  string `json:"account,omitempty"`
	Message  string `json:"message"`
	Endpoint string `json:"endpoint,omitempty"`
	URL      string `json:"url,omitempty"`
	Delivery string `json:"delivery,omitempty"`
	Event    string `json:"event,omitempty"`
	Quota    *Quota `json:"quota,omitzero"`
}

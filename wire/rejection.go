package wire

// Rejection is a message from SQL or a broker that could not be accepted as an event.
type Rejection struct {
	ID         string `json:"id"`
	Source     string `json:"source" doc:"sql, or nats and the message's subject."`
	Reason     string `json:"reason"`
	Message    string `json:"message" doc:"As the body of POST /v1/events would be, if it were right."`
	RejectedAt Time   `json:"rejected_at"`
}

package wire

import "encoding/json"

// Contract is a webhook format and its retry policy.
type Contract struct {
	Name   string          `json:"name"`
	Source json.RawMessage `json:"source" doc:"The contract's file as JSON, with all that it inherits."`
}

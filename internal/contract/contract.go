// Package contract owns what a webhook looks like and how it is retried.
//
// A contract is written in TOML. [Load] lays each file over the one it extends
// and writes the result as JSON, the contract's source. [Compile] turns a
// source into a [Contract], which renders bodies and signs headers.
package contract

import (
	"slices"
	"strings"
	"time"
)

// Default names the contract of an account that has chosen none.
const Default = "standard"

// Audience says how an event's callback relates to the account's endpoints.
type Audience string

// The audiences, as a contract spells them.
const (
	CallbackAndEndpoints  Audience = "callback-and-endpoints"
	CallbackOnly          Audience = "callback-only"
	CallbackElseEndpoints Audience = "callback-else-endpoints"
)

// SecretOwner says whose secret signs.
type SecretOwner string

// The owners, as a contract spells them.
const (
	// SecretOfDestination is the endpoint's secret; for a callback it is the
	// caller's, else the account's.
	SecretOfDestination SecretOwner = "destination"
	// SecretOfCaller is the secret given with the callback. With none, nothing is sent.
	SecretOfCaller SecretOwner = "caller"
	// SecretOfAccount is the account's secret, always.
	SecretOfAccount SecretOwner = "account"
)

// Contract is a compiled contract. It is immutable and safe for concurrent use.
type Contract struct {
	Name        string
	Description string
	Lineage     []string // its own name, then those it extends, nearest first

	Audience          Audience
	Secret            SecretOwner
	SignsWithPrevious bool // both secrets sign during a rotation
	HTTPSOnly         bool // --allow-http does not apply

	ConnectTimeout, AnswerTimeout time.Duration
	Retry                         Retry

	source []byte
	id     int64
	events events

	body      element
	bodyFor   []variant
	bodyPaths paths

	headers     []header
	signatures  []signature
	headerPaths paths
	secretForm  secretForm
}

// Message is the immutable part of a delivery: all that a body may refer to.
type Message struct {
	EventID, DeliveryID    [16]byte // UUIDs
	Account, Type, Subject string
	Time                   time.Time
	Data                   []byte // valid JSON, or empty
}

// Source returns the contract resolved and self-contained, as [Compile] takes
// it. The caller must not change it.
func (c *Contract) Source() []byte { return c.source }

// ID identifies the contract's source. It is positive.
func (c *Contract) ID() int64 { return c.id }

// Sends reports whether the contract sends events of this type.
func (c *Contract) Sends(eventType string) bool { return c.events.match(eventType).sent }

// EventName returns the name under which events of this type are sent.
func (c *Contract) EventName(eventType string) string {
	if name := c.events.match(eventType).name; name != "" {
		return name
	}
	return eventType
}

// SetsHeader reports whether the contract sets the named header, in any case.
func (c *Contract) SetsHeader(name string) bool {
	return slices.ContainsFunc(c.headers, func(h header) bool { return strings.EqualFold(h.name, name) })
}

// Package sender declares how a delivery leaves Ringback. Each kind of destination has a package below it.
package sender

import (
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
)

// Message is one delivery of an event, in the format of a contract.
type Message struct {
	Delivery store.Delivery
	Event    *store.Event
	Contract *contract.Contract
}

// AppendBody renders the message. Nothing that it is made of ever changes, so every attempt sends the same bytes.
func (m *Message) AppendBody(body []byte) []byte {
	fields := m.Fields()
	return m.Contract.AppendBody(body, &fields)
}

// Fields returns what the contract's templates may name.
func (m *Message) Fields() contract.Message {
	return contract.Message{
		EventID:    m.Event.UUID(),
		DeliveryID: m.Delivery.ID().UUID(),
		Account:    m.Event.Account,
		Type:       m.Event.Type,
		Subject:    m.Event.Subject,
		Time:       m.Event.At.Wire().Time,
		Data:       m.Event.Data,
	}
}

// Destination is a place that messages are sent to. It is safe for concurrent use.
type Destination interface {
	// Send makes one attempt, which begins now, and ends within the contract's time limits.
	Send(m *Message, now time.Time) Result
	// Address is where it sends to, credentials included. It is for comparing, and never shown.
	Address() string
	// SealedAddress is the address as the delivery log stores it.
	SealedAddress() []byte
	// String is the address with all that may be secret masked.
	String() string
}

// Class is what an attempt's end means for its delivery and its lane.
type Class int

const (
	// Retry is a failure that says nothing of the receiver's load.
	Retry Class = iota
	// Delivered ends the delivery.
	Delivered
	// SlowDown is a failure after which the lane sends fewer at a time.
	SlowDown
	// Gone says that the receiver wants no more. The contract decides whether that is believed.
	Gone
)

// Result is the end of an attempt.
type Result struct {
	Class Class
	// TimedOut says that the receiver went silent.
	TimedOut bool
	// The receiver may ask for the next attempt to wait for a time, or until one.
	RetryAfter time.Duration
	RetryAt    time.Time
	Detail     Detail
}

// Detail is what the delivery log keeps of an attempt. It holds no secret.
type Detail struct {
	// StatusCode is 0 if there was no answer, and Error then says why.
	StatusCode      int
	Error, Response string
}

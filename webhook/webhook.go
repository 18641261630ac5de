// Package webhook verifies the webhooks that Ringback sends, and signs
// requests in the same formats for testing a receiver. It needs only the
// standard library.
//
// [NewStandard] is for the standard and svix contracts. [NewTimestamped] is
// for contracts that send one header of the form "t=UNIX,v1=HEX".
//
// Verify the body's bytes as they arrived, before any JSON decoding. Delivery
// is at least once, so remember the ids that you have handled.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Every error of [Verifier.Verify] wraps one of these.
var (
	ErrMissingHeader   = errors.New("webhook: a header is missing")
	ErrMalformedHeader = errors.New("webhook: a header is malformed")
	ErrBadSignature    = errors.New("webhook: no signature matches; check the secret, and that the body is unchanged")
	ErrTooOld          = errors.New("webhook: the timestamp is too old")
	ErrTooNew          = errors.New("webhook: the timestamp is in the future")
)

// The values that a [Verifier] starts with.
const (
	DefaultTolerance    = 5 * time.Minute
	DefaultMaxBodyBytes = 4 << 20
)

// A format is one way to sign a request, together with its key.
type format interface {
	sign(header http.Header, id, timestamp string, body []byte)
	// verify returns the time that the signature vouches for.
	verify(header http.Header, body []byte) (time.Time, error)
}

// A Verifier checks that a request was signed recently with one secret. It is
// safe for concurrent use once its fields are set.
type Verifier struct {
	// Tolerance is how far the signed time may lie from Now, either way. It
	// limits replays. Zero turns the check off, for a saved request.
	Tolerance time.Duration
	// Now is the clock.
	Now func() time.Time
	// MaxBodyBytes is the longest body that Handler reads.
	MaxBodyBytes int64

	format format
}

func newVerifier(f format) *Verifier {
	return &Verifier{Tolerance: DefaultTolerance, Now: time.Now, MaxBodyBytes: DefaultMaxBodyBytes, format: f}
}

// Verify returns nil if one of the request's signatures matches and is recent.
// The signature is checked first, so [ErrTooOld] and [ErrTooNew] mean that the
// secret is right.
func (v *Verifier) Verify(header http.Header, body []byte) error {
	signed, err := v.format.verify(header, body)
	if err != nil || v.Tolerance == 0 {
		return err
	}
	now := v.Now()
	switch {
	case now.Sub(signed) > v.Tolerance:
		return fmt.Errorf("%w: signed %s ago", ErrTooOld, now.Sub(signed).Round(time.Second))
	case signed.Sub(now) > v.Tolerance:
		return fmt.Errorf("%w: %s ahead of this clock", ErrTooNew, signed.Sub(now).Round(time.Second))
	}
	return nil
}

// A Signer signs requests. It is safe for concurrent use.
type Signer struct{ format format }

// Sign sets the headers that prove body was sent at the given time. Formats
// that carry no id ignore it.
func (s *Signer) Sign(header http.Header, id string, at time.Time, body []byte) {
	s.format.sign(header, id, strconv.FormatInt(at.Unix(), 10), body)
}

func parseTimestamp(s string) (time.Time, error) {
	seconds, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: the timestamp must be in Unix seconds", ErrMalformedHeader)
	}
	return time.Unix(seconds, 0), nil
}

func hmacSHA256(key, message []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return mac.Sum(nil)
}

package contract

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/egress"
)

// Attempt is the part of a request that changes from one try to the next.
type Attempt struct {
	Number int // from 1
	Time   time.Time
	Keys   []*Key // from this contract's Key; the current one first
}

type header struct {
	name  string
	value template
}

// AppendHeaders appends the contract's headers for one attempt to send body,
// signatures included. A header that refers to a missing value is left out.
func (c *Contract) AppendHeaders(dst []egress.Header, m *Message, body []byte, a Attempt) []egress.Header {
	s := c.newScope(m, c.headerPaths)
	defer s.release()
	s.body = body
	s.attemptNumber = a.Number
	s.attemptTime = a.Time
	s.sign(a.Keys)

	first := len(dst)
	s.text = s.text[:0]
	s.ends = s.ends[:0]
	for _, h := range c.headers {
		var ok bool
		start := len(s.text)
		s.text, ok = s.appendText(s.text, h.value)
		if !ok {
			s.text = s.text[:start]
			continue
		}
		s.text = makeLegal(s.text, start)
		dst = append(dst, egress.Header{Name: h.name})
		s.ends = append(s.ends, len(s.text))
	}
	// The values share one string, the only allocation.
	values := string(s.text)
	start := 0
	for i, end := range s.ends {
		dst[first+i].Value = values[start:end]
		start = end
	}
	return dst
}

// makeLegal percent-encodes whatever in b[start:] is not printable ASCII, so
// that no value can end its header or be misread by a receiver.
func makeLegal(b []byte, start int) []byte {
	if !slices.ContainsFunc(b[start:], unprintable) {
		return b
	}
	value := bytes.Clone(b[start:])
	b = b[:start]
	for _, c := range value {
		if unprintable(c) {
			b = append(b, '%', digits[c>>4], digits[c&15])
		} else {
			b = append(b, c)
		}
	}
	return b
}

func unprintable(c byte) bool { return c < ' ' || c > '~' }

func (c *Contract) compileHeaders(s *spec) error {
	p := templateParser{s, inHeader, &c.headerPaths}
	for _, m := range s.Headers.members {
		key := join("headers", m.key)
		if m.value.kind != kindText {
			return fmt.Errorf("%s: must be text in quotes; to remove an inherited header, list it in drop", key)
		}
		if err := egress.CheckHeader(m.key, m.value.text); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		if c.SetsHeader(m.key) {
			return fmt.Errorf("%s: is already set in another case; use that spelling, or list it in drop", key)
		}
		value, err := p.parse(key, m.value.text)
		if err != nil {
			return err
		}
		c.headers = append(c.headers, header{m.key, value})
	}
	for i, name := range sortedKeys(s.Signatures) {
		if !slices.ContainsFunc(c.headers, func(h header) bool { return h.value.uses(fromSignature, i) }) {
			return fmt.Errorf("%s: no header sends it; put {signatures.%s} in one, or list it in drop", join("signatures", name), name)
		}
	}
	return nil
}

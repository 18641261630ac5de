package contract

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A scope holds the values that references stand for during one rendering,
// and the buffers that it needs. Scopes are pooled, so rendering allocates
// next to nothing.
type scope struct {
	contract *Contract
	message  Message
	data     finder

	// These are for headers only.
	body          []byte
	attemptNumber int
	attemptTime   time.Time
	signatures    [][]byte // encoded
	text, sum     []byte
	ends          []int
}

var scopes = sync.Pool{New: func() any { return new(scope) }}

func (c *Contract) newScope(m *Message, p paths) *scope {
	s := scopes.Get().(*scope)
	s.contract = c
	s.message = *m
	s.data.find(p, m.Data)
	return s
}

func (s *scope) release() {
	s.message = Message{}
	s.body = nil
	clear(s.data.found)
	scopes.Put(s)
}

// appendText appends t, with nothing for a reference that has no value, and
// reports whether every one had.
func (s *scope) appendText(dst []byte, t template) (_ []byte, complete bool) {
	complete = true
	for i := range t {
		var ok bool
		start := len(dst)
		dst, ok = s.appendPart(dst, &t[i])
		if !ok {
			complete = false
			continue
		}
		for _, m := range t[i].mapping {
			if m.from == string(dst[start:]) || m.from == "*" {
				dst = append(dst[:start], m.to...)
				break
			}
		}
	}
	return dst, complete
}

func (s *scope) appendPart(dst []byte, p *part) ([]byte, bool) {
	var text string
	m := &s.message
	switch p.origin {
	case fromData:
		return appendData(dst, s.data.found[p.index], p.format)
	case fromSignature:
		return append(dst, s.signatures[p.index]...), len(s.signatures[p.index]) > 0
	case fromBody:
		return append(dst, s.body...), true
	case fromEventID:
		return appendUUID(dst, &m.EventID, p.format), true
	case fromDeliveryID:
		return appendUUID(dst, &m.DeliveryID, p.format), true
	case fromEventTime:
		return appendTime(dst, m.Time, p.format), true
	case fromAttemptTime:
		return appendTime(dst, s.attemptTime, p.format), true
	case fromAttemptNumber:
		return strconv.AppendInt(dst, int64(s.attemptNumber), 10), true
	case fromLiteral:
		text = p.literal
	case fromEventType:
		text = m.Type
	case fromEventName:
		text = s.contract.EventName(m.Type)
	case fromEventSubject:
		text = m.Subject
	case fromEventAccount:
		text = m.Account
	}
	return append(dst, text...), text != ""
}

// appendData appends a JSON string's content, or any other value as it is written.
func appendData(dst, value []byte, f format) ([]byte, bool) {
	start := len(dst)
	if jsontext.Value(value).Kind() == '"' {
		dst, _ = jsontext.AppendUnquote(dst, bytes.TrimSpace(value)) // the error only reports that bad UTF-8 was replaced
	} else {
		dst = append(dst, value...)
	}
	if f == asIs {
		return dst, value != nil
	}
	var t time.Time
	if t.UnmarshalText(dst[start:]) != nil {
		return dst[:start], false
	}
	return appendTime(dst[:start], t, f), true
}

func appendTime(dst []byte, t time.Time, f format) []byte {
	switch f {
	case asUnix:
		return strconv.AppendInt(dst, t.Unix(), 10)
	case asUnixMilli:
		return strconv.AppendInt(dst, t.UnixMilli(), 10)
	case asRFC3339:
		return t.UTC().AppendFormat(dst, time.RFC3339)
	default:
		// RFC3339 has a fast path in package time that a layout with fractions misses.
		dst = t.UTC().AppendFormat(dst, time.RFC3339)
		ms := t.Nanosecond() / 1e6
		return append(dst[:len(dst)-1], '.', digits[ms/100], digits[ms/10%10], digits[ms%10], 'Z')
	}
}

const digits = "0123456789ABCDEF"

func appendUUID(dst []byte, id *[16]byte, f format) []byte {
	if f == asHex {
		return hex.AppendEncode(dst, id[:])
	}
	dst = append(hex.AppendEncode(dst, id[:4]), '-')
	dst = append(hex.AppendEncode(dst, id[4:6]), '-')
	dst = append(hex.AppendEncode(dst, id[6:8]), '-')
	dst = append(hex.AppendEncode(dst, id[8:10]), '-')
	return hex.AppendEncode(dst, id[10:])
}

package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/egress"
)

// EventPatterns returns the types and patterns that the contract sends, as its file spells them.
func (c *Contract) EventPatterns() (patterns []string) {
	for _, r := range c.events {
		if r.sent && r.wildcard {
			patterns = append(patterns, r.pattern+"*")
		} else if r.sent {
			patterns = append(patterns, r.pattern)
		}
	}
	return patterns
}

// DescribeHeaders returns the contract's headers, with words in angle brackets for what varies.
func (c *Contract) DescribeHeaders() (headers []egress.Header) {
	for _, h := range c.headers {
		headers = append(headers, egress.Header{Name: h.name, Value: c.describe(h.value)})
	}
	return headers
}

// A customer knows an event by the name under which it is sent, and has never heard of data paths.
var referenceWords = map[origin]string{
	fromBody:          "body",
	fromEventID:       "event id",
	fromEventType:     "internal event type",
	fromEventName:     "event type",
	fromEventTime:     "event time",
	fromEventSubject:  "subject",
	fromEventAccount:  "account",
	fromDeliveryID:    "delivery id",
	fromAttemptNumber: "attempt number",
	fromAttemptTime:   "attempt time",
}

var formatWords = map[format]string{asHex: " in hex", asUnix: " in Unix seconds", asUnixMilli: " in Unix milliseconds"}

func (c *Contract) describe(t template) string {
	var text strings.Builder
	for _, p := range t {
		switch p.origin {
		case fromLiteral:
			text.WriteString(p.literal)
		case fromSignature:
			s := c.signatures[p.index]
			fmt.Fprintf(&text, `%s<%s HMAC-%s of "%s">`, s.prefix, s.encoding, strings.ReplaceAll(s.hash.String(), "-", ""), c.describe(s.signed))
		case fromData:
			fmt.Fprintf(&text, "<%s%s>", strings.Join(slices.Replace(strings.Split(p.name, "."), 0, 1, "the data's"), " "), formatWords[p.format])
		default:
			fmt.Fprintf(&text, "<%s%s>", referenceWords[p.origin], formatWords[p.format])
		}
	}
	return text.String()
}

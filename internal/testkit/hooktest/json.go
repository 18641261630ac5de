package hooktest

import (
	"fmt"
	"strings"
)

// LongAgo is a since that leaves nothing out.
const LongAgo = `"since":"2020-01-01T00:00:00Z"`

// Object joins fields into a JSON object.
func Object(fields ...string) string { return "{" + strings.Join(fields, ",") + "}" }

// Field returns a JSON field whose value is a string.
func Field(name, value string) string { return fmt.Sprintf("%q:%q", name, value) }

// EventJSON returns the body that publishes an event of acme.
func EventJSON(eventType, data string, fields ...string) string {
	return Object(append(fields, `"account":"acme"`, Field("type", eventType), `"data":`+data)...)
}

// BatchJSON returns the body that publishes several events.
func BatchJSON(events ...string) string { return `{"events":[` + strings.Join(events, ",") + `]}` }

// Text returns a JSON string of so many bytes.
func Text(bytes int) string { return `"` + strings.Repeat("x", bytes) + `"` }

// KnownSecret is a valid signing secret.
const KnownSecret = "whsec_cmluZ2JhY2stdGVzdC1zZWNyZXQtb2YtMzItYnl0ZXM="

// Package wire owns the JSON shapes of Ringback's native API. The server, the
// client and the OpenAPI document all come from these types.
//
// Customers' own JSON is held as [encoding/json.RawMessage] and never decoded,
// so its key order, number digits and escapes survive.
package wire

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Options encodes and decodes this package's types without respelling raw JSON.
var Options = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))

// NotNull returns raw JSON, or nil if it is empty or null.
func NotNull(raw []byte) []byte {
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	return raw
}

// Problem is an error answer, sent as application/problem+json (RFC 9457).
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail" doc:"What is wrong and how to fix it. It starts with the field's name if there is one."`
	Field  string `json:"field,omitempty" doc:"The field, parameter or header at fault."`
}

func (p *Problem) Error() string { return p.Detail }

// List is one page of a list.
type List[T any] struct {
	Data []T    `json:"data"`
	Next string `json:"next,omitempty" doc:"Pass as after for the next page. Absent on the last page."`
}

// Page selects one page of a list.
type Page struct {
	Limit int    `json:"limit,omitzero" doc:"Items on the page: 50 by default, 1,000 at most."`
	After string `json:"after,omitempty" doc:"The next of the previous page."`
}

// Span bounds a list in time.
type Span struct {
	Since Time `json:"since,omitzero" doc:"Only from this time on."`
	Until Time `json:"until,omitzero" doc:"Only before this time."`
}

// Field is a member of a partial update: left out it stays, and null clears it.
type Field[T any] struct {
	Value T
	Given bool
}

// Set returns a Field that sets v.
func Set[T any](v T) Field[T] { return Field[T]{Value: v, Given: true} }

// Apply writes the field's value to dst if it was given.
func (f Field[T]) Apply(dst *T) {
	if f.Given {
		*dst = f.Value
	}
}

// IsZero reports that the field is left out.
func (f Field[T]) IsZero() bool { return !f.Given }

// MarshalJSONTo encodes the value. A nil list is null, which may mean something else than an empty one.
func (f Field[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	return json.MarshalEncode(enc, f.Value, json.FormatNilSliceAsNull(true))
}

// UnmarshalJSONFrom decodes the value; null gives its zero value.
func (f *Field[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	f.Given = true
	return json.UnmarshalDecode(dec, &f.Value)
}

// Time is written as RFC 3339 in UTC, always with milliseconds.
type Time struct{ time.Time }

const timeLayout = "2006-01-02T15:04:05.000Z"

// At returns the Time of t, cut to the millisecond.
func At(t time.Time) Time { return Time{t.UTC().Truncate(time.Millisecond)} }

func (t Time) String() string { return t.UTC().Format(timeLayout) }

// MarshalText returns the time as String does.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads RFC 3339, or a date as its midnight in UTC.
func (t *Time) UnmarshalText(text []byte) error {
	s := strings.ToUpper(strings.TrimSpace(string(text)))
	if len(s) == len(time.DateOnly) {
		s += "T00:00:00Z"
	}
	// A space stands for the T, or for a + that a query string did not escape.
	if len(s) > len(time.DateOnly) && s[len(time.DateOnly)] == ' ' {
		s = strings.Replace(s, " ", "T", 1)
	}
	parsed, err := time.Parse(time.RFC3339, strings.Replace(s, " ", "+", 1))
	if err != nil {
		return fmt.Errorf("%.40q is not a time with a zone, such as 2027-01-31T12:00:00Z", text)
	}
	t.Time = parsed.UTC()
	return nil
}

// MarshalJSON returns the time as a JSON string.
func (t Time) MarshalJSON() ([]byte, error) { return jsontext.AppendQuote(nil, t.String()) }

// UnmarshalJSON reads a JSON string as UnmarshalText does.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*t = Time{}
		return nil
	}
	return t.UnmarshalText([]byte(strings.Trim(string(data), `"`)))
}

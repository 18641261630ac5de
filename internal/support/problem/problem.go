// Package problem owns refusals: errors that a caller caused and can act on.
// Any other error that reaches an entry point is Ringback's own.
package problem

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/wire"
)

// ErrUnavailable wraps a failure of the database or the file store. It is Ringback's own, but the caller may try again.
var ErrUnavailable = errors.New("storage is unavailable")

// New returns a refusal with an HTTP status. field may be empty.
func New(status int, field, format string, args ...any) error {
	detail := fmt.Sprintf(format, args...)
	if field != "" {
		detail = field + ": " + detail
	}
	return &wire.Problem{Status: status, Title: http.StatusText(status), Field: field, Detail: detail}
}

// Malformed refuses a request that cannot be read at all.
func Malformed(format string, args ...any) error {
	return New(http.StatusBadRequest, "", format, args...)
}

// Invalid refuses the value of one field.
func Invalid(field, format string, args ...any) error {
	return New(http.StatusUnprocessableEntity, field, format, args...)
}

// TooLarge refuses a value past the limit that a flag sets.
func TooLarge(field string, limit fmt.Stringer, flag string) error {
	return New(http.StatusRequestEntityTooLarge, field, "larger than the limit of %s (%s)", limit, flag)
}

// NotFound is the answer for what does not exist and for what is another account's.
func NotFound(kind, id string) error {
	return New(http.StatusNotFound, "", "no %s %.140q", kind, id)
}

// Forbidden refuses an action that the caller's key does not allow.
func Forbidden(format string, args ...any) error {
	return New(http.StatusForbidden, "", format, args...)
}

// Conflict refuses an action that the present state does not allow.
func Conflict(format string, args ...any) error {
	return New(http.StatusConflict, "", format, args...)
}

// As returns the refusal in err, or nil.
func As(err error) *wire.Problem {
	p, _ := errors.AsType[*wire.Problem](err)
	return p
}

// Is reports whether err is a refusal with this status.
func Is(err error, status int) bool {
	p := As(err)
	return p != nil && p.Status == status
}

// Refield returns a refusal as that of another field, for callers whose names differ.
func Refield(err error, rename func(field string) string) error {
	p := As(err)
	if p == nil {
		return err
	}
	return New(p.Status, rename(p.Field), "%s", strings.TrimPrefix(p.Detail, p.Field+": "))
}

// CheckLine refuses a name or label that is too long or is not one line of text.
func CheckLine(field, value string, maxBytes int) error {
	switch {
	case len(value) > maxBytes:
		return Invalid(field, "longer than %d bytes", maxBytes)
	case !utf8.ValidString(value):
		return Invalid(field, "not UTF-8 text")
	case strings.ContainsFunc(value, unicode.IsControl):
		return Invalid(field, "holds a line break or another control character")
	}
	return nil
}

// CheckName refuses an identifier that could not stand in a path, a header or a pattern as it is.
func CheckName(field, value string) error {
	const maxBytes = 128
	odd := func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("._-:@", r) }
	switch {
	case value == "":
		return Invalid(field, "required")
	case len(value) > maxBytes:
		return Invalid(field, "longer than %d characters", maxBytes)
	case !alphanumeric(rune(value[0])) || strings.ContainsFunc(value, odd):
		return Invalid(field, "%q must start with a letter or digit, and hold only a-z, A-Z, 0-9 and . _ - : @", value)
	}
	return nil
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

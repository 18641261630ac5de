// Package terminal owns how commands show things: tables, details and a
// progress bar. Whatever a customer or a receiver wrote is shown as text, and
// never reaches the terminal as a control sequence.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// Plain returns text as one line in which control characters, and those that
// reorder text, are spelled out. The spelling is JSON's, so compact JSON keeps its meaning.
func Plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// JSON returns a value of package wire as one line.
func JSON[T any](v T) (string, error) {
	text, err := json.Marshal(v, wire.Options)
	return Plain(string(text)), err
}

// WriteJSON writes that line.
func WriteJSON[T any](w io.Writer, v T) error {
	line, err := JSON(v)
	if err == nil {
		_, err = fmt.Fprintln(w, line)
	}
	return err
}

// Short cuts text to at most n characters.
func Short(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

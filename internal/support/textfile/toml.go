package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// TOMLCause words a mistake in a TOML text. The parser goes by bytes, so it would call a no-break space Â.
func TOMLCause(err *toml.DecodeError, text []byte) string {
	line, column := err.Position()
	lines := bytes.SplitN(text, []byte("\n"), line+1)
	if line <= len(lines) && column <= len(lines[line-1]) {
		r, size := utf8.DecodeRune(lines[line-1][column-1:])
		if size > 1 {
			return fmt.Sprintf("%s (%U) cannot stand here; type the line again in plain characters", describe(r), r)
		}
	}
	return strings.TrimPrefix(err.Error(), "toml: ")
}

func describe(r rune) string {
	switch {
	case r == '\u00a0':
		return "a no-break space"
	case !unicode.IsPrint(r):
		return "an invisible character"
	}
	return "the character " + string(r)
}

package textfile

import (
	"strings"
	"unicode/utf8"
)

// Head returns the start of text, up to limit bytes, cut between characters.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > 0 && limit-end < utf8.UTFMax-1 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Tail returns the end of text, up to limit bytes, cut between characters.
func Tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	cut := len(text) - limit
	start := cut
	for start < len(text) && start-cut < utf8.UTFMax-1 && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}

// Storable returns text as both databases take it: valid UTF-8 with no NUL. What is not becomes U+FFFD.
func Storable(text string) string {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

package mediatype

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// lookalikes lists what a file of some type may be detected as, since its start does not always show more.
var lookalikes = map[string][]string{
	"application/msword":            {compound},
	"application/vnd.ms-excel":      {compound},
	"application/vnd.ms-powerpoint": {compound},
	"application/vnd.ms-outlook":    {compound},
	"audio/mp4":                     {"audio/x-m4a"},
	"text/csv":                      {text}, // one column, or semicolons
	"text/tab-separated-values":     {text},
	"text/markdown":                 {text, "text/html", "text/csv"},
}

var families = []string{"application", "audio", "font", "image", "message", "model", "text", "video"}

// CheckPattern refuses a pattern that no file's content could match.
func CheckPattern(pattern string) error {
	lower := strings.ToLower(pattern)
	family, wild := strings.CutSuffix(lower, "/*")
	switch {
	case lower == "*/*", wild && slices.Contains(families, family):
		return nil
	case !strings.Contains(lower, "/") || strings.ContainsAny(lower, "*;, "):
		return fmt.Errorf("%q is not a media type such as application/pdf or image/*", pattern)
	case mimetype.Lookup(lower) == nil && lookalikes[lower] == nil:
		return fmt.Errorf("%q cannot be told from a file's content; check its spelling, or use a wider type such as text/plain, application/zip or */*", pattern)
	}
	return nil
}

// Accepts reports whether a type from [Detect] matches one of the patterns. No patterns accept any type.
func Accepts(patterns []string, detected string) bool {
	if len(patterns) == 0 || slices.Contains(patterns, detected) {
		return true
	}
	kinds := kindsOf(detected)
	for _, pattern := range patterns {
		if matches(strings.ToLower(pattern), detected, kinds) {
			return true
		}
	}
	return false
}

func matches(pattern, detected string, kinds []*mimetype.MIME) bool {
	if pattern == "*/*" || pattern == unknown || slices.Contains(lookalikes[pattern], detected) {
		return true
	}
	family, wild := strings.CutSuffix(pattern, "/*")
	for _, kind := range kinds {
		wanted := pattern
		if wild {
			// By way of its aliases, this lets audio/* take WebM, which is detected as video.
			_, subtype, _ := strings.Cut(kind.String(), "/")
			wanted = family + "/" + subtype
		}
		if kind.Is(wanted) {
			return true
		}
	}
	return false
}

// kindsOf returns a type and the wider ones that an operator would mean it by. JSON is text,
// but a .docx is no archive and a HEIC photo no video, though they are built as such.
func kindsOf(detected string) []*mimetype.MIME {
	var kinds []*mimetype.MIME
	kind := mimetype.Lookup(detected)
	for kind != nil {
		kinds = append(kinds, kind)
		kind = kind.Parent()
		if kind != nil && onlyContains(kind.String(), detected) {
			break
		}
	}
	return kinds
}

func onlyContains(parent, detected string) bool {
	if parent == "video/mp4" {
		return !strings.HasPrefix(detected, "video/")
	}
	return parent == unknown || parent == zip || parent == compound
}

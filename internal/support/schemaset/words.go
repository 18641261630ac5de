package schemaset

import (
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// Types returns the types that a flattened schema names.
func Types(flat *Schema) []string {
	named := flat.Get("type")
	if named.Kind() == '"' {
		return []string{named.Text()}
	}
	var types []string
	for _, item := range named.Items() {
		types = append(types, item.Text())
	}
	return types
}

// Choices returns the values that a flattened schema lists, by enum or const.
func Choices(flat *Schema) []*jsontree.Value {
	if flat.Get("const") != nil {
		return []*jsontree.Value{flat.Get("const")}
	}
	return flat.Get("enum").Items()
}

var boundWords = []struct{ keyword, format string }{
	{"minimum", "at least %s"}, {"exclusiveMinimum", "over %s"}, {"maximum", "at most %s"}, {"exclusiveMaximum", "under %s"},
	{"multipleOf", "a multiple of %s"}, {"minLength", "length at least %s"}, {"maxLength", "length at most %s"},
	{"pattern", "matching %s"}, {"minItems", "length at least %s"}, {"maxItems", "length at most %s"},
}

// Bounds returns the limits of a flattened schema in words, such as "at least 1, at most 9".
func Bounds(flat *Schema) string {
	var words []string
	for _, b := range boundWords {
		if flat.Get(b.keyword) != nil {
			words = append(words, fmt.Sprintf(b.format, flat.Get(b.keyword).Text()))
		}
	}
	return strings.Join(words, ", ")
}

package dashboard

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// language says how JSON is written in a program. Its strings and numbers mean the same in both languages.
type language struct {
	// words has the language's own for true, false and null.
	words map[string]string
	// padding goes inside an object's braces.
	padding string
	key     func(name string) string
}

var (
	typeScript = language{padding: " ", key: typeScriptKey}
	python     = language{words: map[string]string{"true": "True", "false": "False", "null": "None"}, key: quotedKey}
)

var identifier = regexp.MustCompile(`^[A-Za-z_$][A-Za-z0-9_$]*$`)

func typeScriptKey(name string) string {
	switch {
	case name == "__proto__": // in any other form it would set the object's prototype
		return `["__proto__"]`
	case identifier.MatchString(name):
		return name
	}
	return quotedKey(name)
}

func quotedKey(name string) string { return jsontree.String(name).JSON() }

func (l language) literal(value *jsontree.Value) string {
	var parts []string
	switch value.Kind() {
	case '{':
		for _, m := range value.Members() {
			parts = append(parts, l.key(m.Name)+": "+l.literal(m.Value))
		}
		if len(parts) == 0 {
			return "{}"
		}
		return "{" + l.padding + strings.Join(parts, ", ") + l.padding + "}"
	case '[':
		for _, item := range value.Items() {
			parts = append(parts, l.literal(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return l.scalar(value.JSON())
}

func (l language) scalar(json string) string { return cmp.Or(l.words[json], json) }

func (l language) text(text string) string { return l.literal(jsontree.String(text)) }

func (l language) files(names []string) string {
	if len(names) == 0 {
		return l.scalar("null")
	}
	return l.literal(jsontree.Strings(names...))
}

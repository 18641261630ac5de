package dashboard

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// Past these, indentation would take more memory and time than it is worth.
const (
	maxHighlightBytes = 64 << 10
	maxHighlightDepth = 24
)

// token is a piece of JSON, and the class that colours it.
type token struct{ Class, Text string }

var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[-\w.+]+|[^-\w."+]+`)

// highlight indents JSON and tells its parts apart. Its order, digits and escapes stay as they are.
func highlight(raw []byte) (tokens []token) {
	var indented bytes.Buffer
	if len(raw) > maxHighlightBytes || tooDeep(raw) || json.Indent(&indented, raw, "", "  ") != nil {
		return []token{{Text: string(raw)}}
	}
	for _, text := range jsonToken.FindAllString(indented.String(), -1) {
		t := token{Text: text}
		switch {
		case strings.HasSuffix(text, ":"):
			t.Class = "name"
		case text[0] == '"':
			t.Class = "string"
		case !strings.ContainsAny(text, "{}[], \n"):
			t.Class = "literal"
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func tooDeep(raw []byte) bool {
	d := jsontext.NewDecoder(bytes.NewReader(raw), wire.Options, jsontext.AllowInvalidUTF8(true))
	for d.StackDepth() <= maxHighlightDepth {
		if _, err := d.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

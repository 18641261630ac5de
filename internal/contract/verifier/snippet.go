// Package verifier owns the receiver's side of a contract: source code that
// verifies its webhooks, and the reason why a given request does not verify.
package verifier

import (
	"embed"
	"fmt"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf16"

	"github.com/ringback-dev/ringback/internal/contract"
)

// Snippet is a source file with one function that verifies a webhook.
type Snippet struct{ Language, FileName, Code string }

var languages = []Snippet{
	{Language: "Node", FileName: "verify.mjs"},
	{Language: "Python", FileName: "verify.py"},
	{Language: "Java", FileName: "Webhook.java"},
	{Language: "Go", FileName: "verify.go"},
}

//go:embed templates
var templates embed.FS

// For returns the verifiers of a contract in Node, Python, Java and Go. It
// returns none if the contract has no [contract.Contract.Proof].
func For(c *contract.Contract) []Snippet {
	proof, err := c.Proof()
	if err != nil {
		return nil
	}
	// Parsed on demand, which spares every other command the time at its start.
	all := template.Must(template.New("").Funcs(template.FuncMap{
		"quote": quote, "quoteJava": quoteJava, "join": strings.Join, "lower": strings.ToLower,
		"group": func(index int) int { return index + 1 },
	}).ParseFS(templates, "templates/*"))
	var snippets []Snippet
	for _, s := range languages {
		var code strings.Builder
		if err := all.ExecuteTemplate(&code, s.FileName+".tmpl", view{proof, c.Name}); err != nil {
			panic(err) // no contract can make a template fail
		}
		s.Code = code.String()
		snippets = append(snippets, s)
	}
	return snippets
}

// A view is what the templates see.
type view struct {
	*contract.Proof
	Contract string
}

// Digest is the hash's name in lower case, such as sha256.
func (v view) Digest() string { return strings.ToLower(strings.ReplaceAll(v.Hash.String(), "-", "")) }

// Bits is the number in the hash's name.
func (v view) Bits() string { return strings.TrimPrefix(v.Digest(), "sha") }

// Values are the names of all that the headers carry.
func (v view) Values() (names []string) {
	for _, h := range v.Headers {
		names = append(names, h.Values...)
	}
	return names
}

// quote writes a string literal that all four languages read alike.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		i := strings.IndexRune("\"\\\n\r", r)
		switch {
		case i >= 0:
			b.WriteString(`\` + `"\nr`[i:i+1])
		case r <= 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// quoteJava keeps to ASCII, since javac before 18 reads source in the locale's encoding.
func quoteJava(text string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(quote(text))) {
		if unit > unicode.MaxASCII {
			fmt.Fprintf(&b, `\u%04x`, unit)
		} else {
			b.WriteByte(byte(unit))
		}
	}
	return b.String()
}

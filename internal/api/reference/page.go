package reference

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

const htmlType = "text/html; charset=utf-8"

//go:embed page.html
var pageText string

var pageTemplate = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{"join": strings.Join, "spans": spans, "indent": indent}).Parse(pageText)
})

// page is what the template sees.
type page struct {
	Name, Overview, Account string
	HasKey, InPortal        bool
	Queues                  []queue
	Chapters                []chapter
	Objects                 []string
	tables
}

// page renders the document as one page with no script and nothing to fetch.
func (d *document) page(inPortal bool) ([]byte, error) {
	t, err := pageTemplate()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, page{
		Name: d.name, Overview: overview, Account: d.reader.account, HasKey: d.reader.hasKey, InPortal: inPortal,
		Queues: d.queues, Chapters: d.chapters, Objects: d.objects(), tables: tables{d.schemas},
	})
	return out.Bytes(), err
}

// Anchor is the chapter's id in the page.
func (c chapter) Anchor() string { return strings.ToLower(strings.ReplaceAll(c.Title, " ", "-")) }

// Answer is the operation's successful response.
func (op operation) Answer() response { return op.Responses[op.Route.status()] }

var accessWords = map[Access]string{
	ByKeyOrToken: "Takes a key or a job token.",
	ByLease:      "Send the claim's lease as `Authorization: Bearer LEASE`. A lost lease answers 409.",
	ByLink:       "Needs no key: the link is the permission.",
	ByAnyone:     "Needs no key.",
}

// Access says who may call the operation, unless that is whoever has a key.
func (op operation) Access() string { return accessWords[op.Route.Access] }

// span is a run of text, or of code.
type span struct {
	Text   string
	IsCode bool
}

// spans splits a description at its backticks, as Markdown does.
func spans(text string) []span {
	if strings.Count(text, "`")%2 == 1 {
		return []span{{Text: text}}
	}
	var all []span
	for i, part := range strings.Split(text, "`") {
		all = append(all, span{part, i%2 == 1})
	}
	return all
}

func indent(value *jsontree.Value) (string, error) {
	text, err := json.Marshal(value, jsontext.WithIndent("  "))
	return string(text), err
}

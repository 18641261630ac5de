package native

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

//go:embed docs.html
var docsPage string

type docsSection struct {
	Title      string
	Operations []*huma.Operation
}

// Anchor is the section's id in the page.
func (s docsSection) Anchor() string { return strings.ToLower(strings.ReplaceAll(s.Title, " ", "-")) }

// docsType is how the page names a schema: "list of" and a link, or plain words.
type docsType struct{ Words, Link string }

func describe(s *huma.Schema) docsType {
	switch {
	case s.Ref != "":
		return docsType{Link: path.Base(s.Ref)}
	case s.Items != nil:
		item := describe(s.Items)
		return docsType{"list of " + item.Words, item.Link}
	case s.Enum != nil:
		return docsType{Words: strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", " | ")}
	case s.Format == "date-time":
		return docsType{Words: "time"}
	case s.Format == "binary":
		return docsType{Words: "bytes"}
	case s.Type == "":
		return docsType{Words: "any JSON"}
	}
	return docsType{Words: s.Type}
}

// docs renders the document as one page with no script and nothing to fetch.
func (a *api) docs(doc *huma.OpenAPI) ([]byte, error) {
	schemas := doc.Components.Schemas
	page, err := template.New("").Funcs(template.FuncMap{
		"describe": describe,
		"odd":      func(i int) bool { return i%2 == 1 },
		"required": func(s *huma.Schema, name string) bool { return slices.Contains(s.Required, name) },
		"fields": func(s *huma.Schema) *huma.Schema {
			if s.Ref != "" {
				return schemas.SchemaFromRef(s.Ref)
			}
			return s
		},
		"success": func(op *huma.Operation) string { return slices.Min(slices.Collect(maps.Keys(op.Responses))) },
	}).Parse(docsPage)
	if err != nil {
		return nil, err
	}
	var sections []docsSection
	for _, r := range a.routes {
		if len(sections) == 0 || sections[len(sections)-1].Title != r.section {
			sections = append(sections, docsSection{Title: r.section})
		}
		last := &sections[len(sections)-1]
		last.Operations = append(last.Operations, r.operation(schemas))
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		Overview []string // text and code in turn
		Sections []docsSection
		Schemas  map[string]*huma.Schema
	}{strings.Split(overview, "`"), sections, schemas.Map()})
	return out.Bytes(), err
}

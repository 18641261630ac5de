package reference

import (
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/schemaset"
)

// tables turns schemas into the rows of the page.
type tables struct{ schemas schemaset.Set }

// table is a schema's fields. One that has none shows its Type.
type table struct {
	Type typeName
	Rows []row
}

type row struct {
	Name, Description, Bounds, Default string
	Type                               typeName
	Required                           bool
}

// typeName is how the page names a schema: words such as "list of", and perhaps a link to an object.
type typeName struct{ Words, Link string }

// Named returns the table of a named schema.
func (t tables) Named(name string) table { return t.Table(t.schemas.Schemas[name]) }

// Table returns the table of a schema.
func (t tables) Table(s *schema) table {
	return table{t.TypeName(s), t.rows("", t.schemas.Properties(s))}
}

// rows lists the fields of an object that has no name under the field that holds it, such as data.id.
func (t tables) rows(prefix string, properties []schemaset.Property) []row {
	var all []row
	for _, p := range properties {
		all = append(all, row{prefix + p.Name, p.Description(), schemaset.Bounds(p.Flat), p.Default(), t.TypeName(p.Declared), p.MustBeGiven()})
		all = append(all, t.rows(prefix+p.Name+".", t.unnamed(p.Declared))...)
		all = append(all, t.rows(prefix+p.Name+"[].", t.unnamed(p.Declared.Get("items")))...)
	}
	return all
}

// unnamed returns the properties that a schema itself declares. To follow no reference is what ends a recursive schema.
func (t tables) unnamed(s *schema) []schemaset.Property {
	return t.schemas.Properties(s.With("$ref", nil).With("allOf", nil))
}

// TypeName names a schema.
func (t tables) TypeName(s *schema) typeName {
	flat := t.schemas.Flatten(s)
	target := t.schemas.Target(s)
	choices := schemaset.Choices(flat)
	switch {
	case len(choices) > 0:
		var values []string
		for _, choice := range choices {
			values = append(values, choice.JSON())
		}
		return typeName{Words: strings.Join(values, " | ")}
	case target != "" && (flat.Get("properties") != nil || flat.Get("items") != nil):
		return typeName{Link: target}
	case s.Get("items") != nil:
		item := t.TypeName(s.Get("items"))
		return typeName{"list of " + item.Words, item.Link}
	case flat.Get("format").Text() == "date-time":
		return typeName{Words: "time"}
	case flat.Get("format").Text() == "binary":
		return typeName{Words: "bytes"}
	}
	return typeName{Words: t.typeWords(flat)}
}

func (t tables) typeWords(flat *schema) string {
	types := schemaset.Types(flat)
	if len(types) == 0 {
		for _, alternative := range slices.Concat(flat.Get("oneOf").Items(), flat.Get("anyOf").Items()) {
			inner := t.schemas.Flatten(alternative)
			if inner.Get("format").Text() == "binary" {
				return "bytes"
			}
			types = append(types, schemaset.Types(inner)...)
		}
	}
	if len(types) == 0 {
		return "any JSON"
	}
	return strings.Join(slices.Compact(types), " or ")
}

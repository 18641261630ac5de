package reference

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/schemaset"
	"github.com/ringback-dev/ringback/wire"
)

const componentPrefix = "#/components/schemas/"

// changes are the partial updates, in which null clears a field.
var changes = []reflect.Type{reflect.TypeFor[wire.AccountChange](), reflect.TypeFor[wire.EndpointChange]()}

// goTypes makes the schemas of Go types. Each struct gets a name in its set.
type goTypes struct {
	registry huma.Registry
	set      schemaset.Set
	// inline keeps the names out of the document.
	inline bool
}

func newGoTypes(inline bool) goTypes {
	registry := huma.NewMapRegistry(componentPrefix, huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[wire.Time](), reflect.TypeFor[timeSchema]())
	for _, change := range changes {
		for f := range change.Fields() { // a wire.Field is described as its value
			registry.RegisterTypeAlias(f.Type, f.Type.Field(0).Type)
		}
	}
	return goTypes{registry, schemaset.New(componentPrefix), inline}
}

// of returns a type's schema, which for a struct is a reference.
func (g goTypes) of(t reflect.Type) *schema {
	described := g.adopt(g.registry.Schema(t, true, ""))
	if g.inline {
		return g.set.Inline(described)
	}
	return described
}

// fieldsOf returns a struct's fields, and gives the struct no name.
func (g goTypes) fieldsOf(t reflect.Type) []jsontree.Member {
	return g.adopt(huma.SchemaFromType(g.registry, t)).Get("properties").Members()
}

// adopt converts one of huma's schemas, and the named ones that huma has made for it.
func (g goTypes) adopt(described *huma.Schema) *schema {
	for name, named := range g.registry.Map() {
		if g.set.Schemas[name] == nil {
			g.set.Schemas[name] = convertStruct(named, g.registry.TypeFromRef(componentPrefix+name))
		}
	}
	return convert(described)
}

// convertStruct converts the schema of t. Huma allows null for every slice and pointer,
// but a list is never written as null, and an optional field with no value is left out.
func convertStruct(described *huma.Schema, t reflect.Type) *schema {
	for name, field := range described.Properties {
		if field.Type == huma.TypeArray || !slices.Contains(described.Required, name) {
			field.Nullable = false
		}
	}
	converted := convert(described).With("additionalProperties", nil) // later releases add fields to answers
	if !slices.Contains(changes, t) {
		return converted
	}
	fields := converted.Get("properties")
	for _, field := range fields.Members() {
		fields = fields.With(field.Name, orNull(field.Value))
	}
	return converted.With("properties", fields)
}

func orNull(s *schema) *schema {
	kind := s.Get("type")
	if kind == nil {
		return combine("anyOf", s, typed("null"))
	}
	return s.With("type", jsontree.Strings(kind.Text(), "null"))
}

func convert(described *huma.Schema) *schema {
	text, _ := json.Marshal(described) // it holds only what came from struct tags
	tree, _ := jsontree.Parse(text)
	return tree
}

type timeSchema string

func (timeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time"}
}

// Schema describes a file to huma.
func (File) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "binary"}
}

var (
	anyValue = jsontree.Object()
	anyText  = typed("string")
	oneFile  = convert(File{}.Schema(nil))
	fileList = typed("array").With("items", oneFile)
)

func typed(name string) *schema { return anyValue.With("type", jsontree.String(name)) }

func object(properties ...jsontree.Member) *schema {
	return typed("object").With("properties", jsontree.Object(properties...))
}

func member(name string, value *schema) jsontree.Member {
	return jsontree.Member{Name: name, Value: value}
}

// combine joins schemas by allOf, anyOf or oneOf.
func combine(keyword string, parts ...*schema) *schema {
	if len(parts) == 1 {
		return parts[0]
	}
	return anyValue.With(keyword, jsontree.Array(parts...))
}

func requiring(s *schema, names []string) *schema {
	if len(names) == 0 {
		return s
	}
	return s.With("required", jsontree.Strings(names...))
}

// Package schemaset owns JSON Schemas as things to show: moving one into a larger
// document with its references intact, and reading off its members. It validates nothing.
package schemaset

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// Schema is a JSON Schema: an object, true or false.
type Schema = jsontree.Value

// Set is the named schemas of one document. They refer to one another by the set's prefix and a name.
type Set struct {
	prefix  string
	Schemas map[string]*Schema
}

// Defs is the prefix of a set that is a schema's own $defs.
const Defs = "#/$defs/"

// New returns an empty set.
func New(prefix string) Set { return Set{prefix, map[string]*Schema{}} }

// Clone returns a set that can grow without changing this one.
func (s Set) Clone() Set { return Set{s.prefix, maps.Clone(s.Schemas)} }

// Ref returns a schema that refers to a named one.
func (s Set) Ref(name string) *Schema {
	return jsontree.Object().With("$ref", jsontree.String(s.prefix+name))
}

// Target returns the name to which a schema refers, or "".
func (s Set) Target(schema *Schema) string {
	return strings.TrimPrefix(schema.Get("$ref").Text(), s.prefix)
}

// Put stores a schema whose references are the set's already. It returns the name, which differs if that was taken or is not plain.
func (s Set) Put(name string, schema *Schema) string {
	plain := notInName.ReplaceAllString(name, "_")
	name = plain
	for n := 2; s.Schemas[name] != nil; n++ {
		name = plain + "_" + strconv.Itoa(n)
	}
	s.Schemas[name] = schema
	return name
}

// notInName matches what OpenAPI does not allow in a component's name. The rest needs no escape in a reference.
var notInName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// Standalone returns a schema with all that it refers to as its $defs. The set's prefix must be [Defs].
func (s Set) Standalone(schema *Schema) *Schema {
	reached := map[string]bool{}
	var visit func(*Schema) *Schema
	visit = func(inner *Schema) *Schema {
		name := s.Target(inner)
		if name != "" && !reached[name] {
			reached[name] = true
			visit(s.Schemas[name])
		}
		return mapSubschemas(inner, visit)
	}
	visit(schema)
	if len(reached) == 0 {
		return schema
	}
	var defs []jsontree.Member
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		defs = append(defs, jsontree.Member{Name: name, Value: s.Schemas[name]})
	}
	return schema.With("$defs", jsontree.Object(defs...))
}

// Inline returns a schema with each reference replaced by its target. No schema may lead back to itself.
func (s Set) Inline(schema *Schema) *Schema {
	if s.Target(schema) != "" {
		schema = s.Flatten(schema)
	}
	return mapSubschemas(schema, s.Inline)
}

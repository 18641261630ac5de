package schemaset

import (
	"slices"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// Flatten returns one schema with the keywords of a schema and of all that it names by $ref and allOf.
// Their properties and required members are joined. Of any other keyword the first counts.
func (s Set) Flatten(schema *Schema) *Schema {
	flat := jsontree.Object()
	var properties []jsontree.Member
	var required []*jsontree.Value
	for _, part := range s.parts(nil, schema, map[*Schema]bool{}) {
		properties = append(properties, part.Get("properties").Members()...)
		required = append(required, part.Get("required").Items()...)
		for _, k := range part.Members() {
			if k.Name != "$ref" && k.Name != "allOf" && flat.Get(k.Name) == nil {
				flat = flat.With(k.Name, k.Value)
			}
		}
	}
	if len(properties) > 0 {
		flat = flat.With("properties", JoinProperties(properties))
	}
	if len(required) > 0 {
		flat = flat.With("required", distinct(required))
	}
	return flat
}

func (s Set) parts(all []*Schema, schema *Schema, seen map[*Schema]bool) []*Schema {
	if schema == nil || seen[schema] {
		return all
	}
	seen[schema] = true
	all = append(all, schema)
	all = s.parts(all, s.Schemas[s.Target(schema)], seen)
	for _, part := range schema.Get("allOf").Items() {
		all = s.parts(all, part, seen)
	}
	return all
}

// JoinProperties returns the value of "properties". A member that is declared more than once must fit each declaration.
func JoinProperties(declared []jsontree.Member) *jsontree.Value {
	var joined []jsontree.Member
	places := map[string]int{}
	for _, m := range declared {
		place, repeated := places[m.Name]
		switch {
		case !repeated:
			places[m.Name] = len(joined)
			joined = append(joined, m)
		case joined[place].Value.JSON() != m.Value.JSON():
			joined[place].Value = jsontree.Object().With("allOf", jsontree.Array(joined[place].Value, m.Value))
		}
	}
	return jsontree.Object(joined...)
}

func distinct(names []*jsontree.Value) *jsontree.Value {
	seen := map[string]bool{}
	return jsontree.Array(slices.DeleteFunc(names, func(name *jsontree.Value) bool {
		repeated := seen[name.Text()]
		seen[name.Text()] = true
		return repeated
	})...)
}

// Property is a declared member of an object.
type Property struct {
	Name string
	// Declared is its schema as it is written, and Flat is that flattened.
	Declared, Flat *Schema
	Required       bool
}

// Properties returns the members that a schema declares, in order, also through $ref and allOf.
func (s Set) Properties(schema *Schema) []Property {
	flat := s.Flatten(schema)
	required := map[string]bool{}
	for _, name := range flat.Get("required").Items() {
		required[name.Text()] = true
	}
	var all []Property
	for _, m := range flat.Get("properties").Members() {
		if m.Value.Kind() != 'f' { // false forbids the member
			all = append(all, Property{m.Name, m.Value, s.Flatten(m.Value), required[m.Name]})
		}
	}
	return all
}

// Description returns the member's description, or else its title.
func (p Property) Description() string {
	if p.Flat.Get("description") != nil {
		return p.Flat.Get("description").Text()
	}
	return p.Flat.Get("title").Text()
}

// Default returns the member's default as JSON, or "".
func (p Property) Default() string { return p.Flat.Get("default").JSON() }

// MustBeGiven reports whether a job's input needs the member. A default is filled in before the input is checked.
func (p Property) MustBeGiven() bool { return p.Required && p.Flat.Get("default") == nil }

package schemaset

import (
	"cmp"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// Add moves a schema that stands alone into the set, and returns its name there. Each part that it refers to gets
// a name of its own, since generators of clients take $defs for a member, and few follow $id or $anchor.
func (s Set) Add(name string, root *Schema) string {
	m := mover{set: s, name: name, byURL: map[string]*Schema{}, bases: map[*Schema]*url.URL{}, names: map[*Schema]string{}}
	base := &url.URL{Scheme: "schema", Path: "/root"}
	m.byURL[base.String()] = root
	m.index(root, base)
	return m.move(name, root, base)
}

// mover moves one schema into a set.
type mover struct {
	set  Set
	name string
	// byURL has the subschemas with an $id or an anchor.
	byURL map[string]*Schema
	// bases has the URL against which each subschema's references are read.
	bases map[*Schema]*url.URL
	// names has the subschemas that are in the set.
	names map[*Schema]string
}

func (m mover) index(schema *Schema, base *url.URL) {
	id := cmp.Or(schema.Get("$id"), schema.Get("id")).Text()
	own, err := base.Parse(id)
	if id != "" && err == nil {
		m.byURL[own.String()] = schema
		base = withFragment(own, "")
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		anchor := schema.Get(keyword).Text()
		if anchor != "" {
			m.byURL[withFragment(base, anchor).String()] = schema
		}
	}
	m.bases[schema] = base
	mapSubschemas(schema, func(inner *Schema) *Schema {
		m.index(inner, base)
		return inner
	})
}

func withFragment(u *url.URL, fragment string) *url.URL {
	changed := *u
	changed.Fragment = fragment
	changed.RawFragment = ""
	return &changed
}

func (m mover) move(name string, schema *Schema, base *url.URL) string {
	if m.names[schema] == "" {
		// The name is taken first, since the schema may refer to itself.
		name = m.set.Put(name, schema)
		m.names[schema] = name
		m.set.Schemas[name] = m.rewrite(schema, base)
	}
	return m.names[schema]
}

func (m mover) rewrite(schema *Schema, base *url.URL) *Schema {
	if schema.Kind() != '{' {
		return schema
	}
	base = cmp.Or(m.bases[schema], base)
	rewritten := mapSubschemas(portable(schema), func(inner *Schema) *Schema { return m.rewrite(inner, base) })
	ref := cmp.Or(schema.Get("$ref"), schema.Get("$dynamicRef"), schema.Get("$recursiveRef"))
	address, err := base.Parse(ref.Text())
	if ref == nil || err != nil {
		return rewritten
	}
	target := m.find(address)
	if target == nil {
		return rewritten // one of JSON Schema's own metaschemas, which is shown as any value
	}
	hint := path.Base(cmp.Or(address.Fragment, address.Path, address.Opaque))
	name := m.move(m.name+"."+hint, target, withFragment(address, ""))
	return rewritten.With("$ref", jsontree.String(m.set.prefix+name))
}

func (m mover) find(address *url.URL) *Schema {
	if !strings.HasPrefix(address.Fragment, "/") {
		return m.byURL[address.String()]
	}
	found := m.byURL[withFragment(address, "").String()]
	for token := range jsontext.Pointer(address.Fragment).Tokens() {
		i, err := strconv.Atoi(token)
		if err == nil && i >= 0 && i < len(found.Items()) {
			found = found.Items()[i]
		} else {
			found = found.Get(token)
		}
	}
	return found
}

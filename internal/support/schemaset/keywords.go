package schemaset

import (
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// The keywords of JSON Schema, by what their values hold.
var (
	// holdSchemas have a schema or an array of them.
	holdSchemas = strings.Fields(`allOf anyOf oneOf not if then else items prefixItems additionalItems contains unevaluatedItems
		additionalProperties unevaluatedProperties propertyNames contentSchema`)
	holdSchemasByName = strings.Fields(`properties patternProperties dependentSchemas dependencies $defs definitions`)
	holdValues        = strings.Fields(`type enum const title description default examples deprecated readOnly writeOnly format
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern contentEncoding contentMediaType
		minItems maxItems uniqueItems minContains maxContains required dependentRequired minProperties maxProperties`)
)

// mapSubschemas returns a schema with each of its direct subschemas replaced.
func mapSubschemas(schema *Schema, replace func(*Schema) *Schema) *Schema {
	if schema.Kind() != '{' {
		return schema
	}
	keywords := slices.Clone(schema.Members())
	for i, k := range keywords {
		switch {
		case slices.Contains(holdSchemasByName, k.Name):
			named := slices.Clone(k.Value.Members())
			for j := range named {
				named[j].Value = replace(named[j].Value)
			}
			keywords[i].Value = jsontree.Object(named...)
		case !slices.Contains(holdSchemas, k.Name):
		case k.Value.Kind() == '[':
			var items []*Schema
			for _, item := range k.Value.Items() {
				items = append(items, replace(item))
			}
			keywords[i].Value = jsontree.Array(items...)
		default:
			keywords[i].Value = replace(k.Value)
		}
	}
	return jsontree.Object(keywords...)
}

// portable returns the keywords that mean the same wherever the schema stands, as draft 2020-12 spells them.
// It leaves out identifiers, references and definitions, and unknown keywords, which OpenAPI's validators refuse.
func portable(schema *Schema) *Schema {
	if schema.Get("items").Kind() == '[' {
		schema = schema.With("prefixItems", schema.Get("items")).With("items", schema.Get("additionalItems"))
	}
	schema = exclusiveAsNumber(schema, "exclusiveMinimum", "minimum")
	schema = exclusiveAsNumber(schema, "exclusiveMaximum", "maximum")
	for _, m := range schema.Get("dependencies").Members() {
		keyword := "dependentSchemas"
		if m.Value.Kind() == '[' {
			keyword = "dependentRequired"
		}
		schema = schema.With(keyword, schema.Get(keyword).With(m.Name, m.Value))
	}
	kept := slices.DeleteFunc(slices.Clone(schema.Members()), func(k jsontree.Member) bool { return !isPortable(k.Name) })
	return jsontree.Object(kept...)
}

func isPortable(keyword string) bool {
	switch keyword {
	case "additionalItems", "dependencies", "$defs", "definitions":
		return false
	}
	return slices.Contains(holdValues, keyword) || slices.Contains(holdSchemas, keyword) || slices.Contains(holdSchemasByName, keyword)
}

// exclusiveAsNumber rewrites a bound of draft 4, where a boolean says whether it is exclusive.
func exclusiveAsNumber(schema *Schema, exclusive, inclusive string) *Schema {
	switch schema.Get(exclusive).Kind() {
	case 't':
		return schema.With(exclusive, schema.Get(inclusive)).With(inclusive, nil)
	case 'f':
		return schema.With(exclusive, nil)
	}
	return schema
}

package reference

import (
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/support/jsontree"
)

// schemaOf returns the schema of a value in a webhook's body, given that of the event's data.
func (d *document) schemaOf(value contract.Outline, data *schema) *schema {
	words := jsontree.String("`" + value.Words + "`")
	switch value.Kind {
	case contract.OutlineObject:
		var properties []jsontree.Member
		var required []string
		for _, field := range value.Children {
			properties = append(properties, member(field.Key, d.schemaOf(field, data)))
			if d.isCertain(field, data) {
				required = append(required, field.Key)
			}
		}
		return requiring(object(properties...), required)
	case contract.OutlineList:
		// An item with no value is left out, so the others have no fixed places.
		var items []*schema
		for _, item := range value.Children {
			items = append(items, d.schemaOf(item, data))
		}
		if len(items) == 0 {
			return typed("array").With("maxItems", jsontree.Int(0))
		}
		return typed("array").With("items", combine("anyOf", items...))
	case contract.OutlineConstant:
		constant, _ := jsontree.Parse(value.JSON) // a contract renders only valid JSON
		return anyValue.With("const", constant)
	case contract.OutlineCopy:
		copied, _ := d.lookUp(data, value.Paths[0])
		return copied
	case contract.OutlineMapped:
		return d.mapped(value, data).With("description", words)
	case contract.OutlineInteger:
		return typed("integer").With("description", words)
	case contract.OutlineTime:
		return anyText.With("format", jsontree.String("date-time")).With("description", words)
	}
	return anyText.With("description", words)
}

// mapped lists what a value can become, if the data's schema lists what it can be.
func (d *document) mapped(value contract.Outline, data *schema) *schema {
	source, _ := d.lookUp(data, value.Paths[0])
	var results []string
	for _, choice := range d.schemas.Flatten(source).Get("enum").Items() {
		if choice.Kind() != '"' {
			return anyText
		}
		results = append(results, value.Map(choice.Text()))
	}
	if len(results) == 0 {
		return anyText
	}
	slices.Sort(results)
	return anyText.With("enum", jsontree.Strings(slices.Compact(results)...))
}

// isCertain reports whether every body has the value.
func (d *document) isCertain(value contract.Outline, data *schema) bool {
	for _, path := range value.Paths {
		found, required := d.lookUp(data, path)
		// A null counts as missing. That of the whole data is too rare to make every receiver check for it.
		mayBeNull := len(path) > 0 && !strings.HasPrefix(d.schemas.Flatten(found).Get("type").JSON(), `"`)
		if !required || mayBeNull {
			return false
		}
	}
	return !value.NeedsSubject
}

// lookUp returns the schema of a place in the data, and whether the data must have it.
func (d *document) lookUp(data *schema, path []string) (found *schema, required bool) {
	found = data
	required = true
	for _, key := range path {
		parent := d.schemas.Flatten(found)
		found = parent.Get("properties").Get(key)
		if found == nil {
			return anyValue, false
		}
		isKey := func(name *jsontree.Value) bool { return name.Text() == key }
		required = required && slices.ContainsFunc(parent.Get("required").Items(), isKey)
	}
	return found, required
}

// copiesData reports whether a body has any of the event's data.
func copiesData(value contract.Outline) bool {
	return len(value.Paths) > 0 || slices.ContainsFunc(value.Children, copiesData)
}

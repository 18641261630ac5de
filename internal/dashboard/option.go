package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/schemaset"
)

// queueOption is a member of a job's input.
type queueOption struct{ schemaset.Property }

// inputSchema is what a queue's schema says of a job's input.
type inputSchema struct {
	Options []queueOption
	// closed says that the input may have no other members.
	closed bool
}

func readSchema(source []byte) (inputSchema, error) {
	if source == nil {
		return inputSchema{}, nil
	}
	tree, err := jsontree.Parse(source)
	if err != nil {
		return inputSchema{}, err
	}
	set := schemaset.New(schemaset.Defs)
	root := set.Flatten(set.Ref(set.Add("input", tree)))
	forbidsOthers := root.Get("additionalProperties").Kind() == 'f' || root.Get("unevaluatedProperties").Kind() == 'f'
	hasUndeclared := slices.ContainsFunc([]string{"patternProperties", "oneOf", "anyOf", "if"}, func(keyword string) bool { return root.Get(keyword) != nil })
	schema := inputSchema{closed: forbidsOthers && !hasUndeclared}
	for _, p := range set.Properties(root) {
		schema.Options = append(schema.Options, queueOption{p})
	}
	return schema, nil
}

// Values says in words what the option may be.
func (o queueOption) Values() string {
	var words []string
	for _, choice := range schemaset.Choices(o.Flat) {
		words = append(words, choice.JSON())
	}
	if len(words) == 0 {
		words = append(words, strings.Join(schemaset.Types(o.Flat), " or "))
	}
	return joinPresent(", ", append(words, schemaset.Bounds(o.Flat))...)
}

func joinPresent(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

// controlKind is how a form asks for an option.
type controlKind string

const (
	textControl    controlKind = "text"
	linesControl   controlKind = "lines"
	numberControl  controlKind = "number"
	integerControl controlKind = "integer"
	checkControl   controlKind = "check"
	choiceControl  controlKind = "choice"
	jsonControl    controlKind = "json"
)

func (o queueOption) kind() controlKind {
	if len(schemaset.Choices(o.Flat)) > 0 {
		return choiceControl
	}
	types := slices.DeleteFunc(schemaset.Types(o.Flat), func(name string) bool { return name == "null" })
	if len(types) != 1 {
		return jsonControl
	}
	preset := o.Flat.Get("default")
	switch types[0] {
	case "string":
		if strings.Contains(preset.Text(), "\n") { // a browser drops the line ends from a field of one line
			return linesControl
		}
		return textControl
	case "number":
		return numberControl
	case "integer":
		return integerControl
	case "boolean":
		// A checkbox cannot leave its option out.
		if o.MustBeGiven() || preset.Kind() == 't' || preset.Kind() == 'f' {
			return checkControl
		}
		return choiceControl
	}
	return jsonControl
}

// fieldName is escaped, since a member's name may be any text and a browser changes quotes and line ends in a field's.
func (o queueOption) fieldName() string { return "input." + url.QueryEscape(o.Name) }

// initial returns the option's default as its field holds it.
func (o queueOption) initial() string {
	preset := o.Flat.Get("default")
	kind := o.kind()
	switch {
	case preset.Kind() == 'n', kind == checkControl && preset.Kind() != 't':
		return ""
	case kind == jsonControl, kind == choiceControl:
		return preset.JSON()
	}
	return preset.Text()
}

// choices returns the entries of a choice, whose values are JSON.
func (o queueOption) choices() []option {
	var all []option
	if o.initial() == "" {
		all = options("", "Not set")
	}
	listed := schemaset.Choices(o.Flat)
	if len(listed) == 0 {
		return append(all, options("true", "Yes", "false", "No")...)
	}
	for _, choice := range listed {
		entry := option{choice.JSON(), choice.JSON()}
		if choice.Kind() == '"' && strings.TrimSpace(choice.Text()) != "" {
			entry.Label = choice.Text()
		}
		all = append(all, entry)
	}
	return all
}

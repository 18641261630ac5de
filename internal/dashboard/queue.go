package dashboard

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// queueCard is a queue as one who submits to it needs to know it.
type queueCard struct {
	wire.Queue
	Options []queueOption
}

// queueOption is a member of a job's input.
type queueOption struct {
	Name, Values, Default, Description string
	Required                           bool
}

func (d *dashboard) queues(r *request) error {
	list, err := d.Jobs.Queues(r.Context(), r.Who)
	if err != nil {
		return err
	}
	var cards []queueCard
	for _, q := range list.Data {
		cards = append(cards, queueCard{q, optionsOf(q.Schema)})
	}
	return show(r, "queues", cards)
}

// Files says how many a job may have.
func (q queueCard) Files() string {
	least := int64(q.MinFiles)
	most := int64(q.MaxFiles)
	switch {
	case most == 0:
		return "None"
	case least == most:
		return count(most)
	case least == 0:
		return "Up to " + count(most)
	}
	return count(least) + " to " + count(most)
}

// optionsOf sums up a schema's own properties. The page has the whole schema too, for what this leaves out.
func optionsOf(schema []byte) (all []queueOption) {
	var object struct {
		Properties map[string]jsontext.Value `json:"properties"`
		Required   []string                  `json:"required"`
	}
	if json.Unmarshal(schema, &object, wire.Options) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		o := describeOption(object.Properties[name])
		o.Name = name
		o.Required = o.Default == "" && slices.Contains(object.Required, name)
		all = append(all, o)
	}
	return all
}

func describeOption(schema jsontext.Value) queueOption {
	var property struct {
		Type        jsontext.Value   `json:"type"`
		Enum        []jsontext.Value `json:"enum"`
		Minimum     jsontext.Value   `json:"minimum"`
		Maximum     jsontext.Value   `json:"maximum"`
		Default     jsontext.Value   `json:"default"`
		Description string           `json:"description"`
	}
	if json.Unmarshal(schema, &property, wire.Options) != nil {
		return queueOption{} // a schema may be just true or false
	}
	var values []string
	for _, value := range property.Enum {
		values = append(values, string(value))
	}
	if len(values) == 0 && len(property.Type) > 0 {
		types := strings.FieldsFunc(string(property.Type), func(r rune) bool { return r < 'a' || r > 'z' })
		values = append(values, strings.Join(types, " or "))
	}
	if len(property.Minimum) > 0 {
		values = append(values, "at least "+string(property.Minimum))
	}
	if len(property.Maximum) > 0 {
		values = append(values, "at most "+string(property.Maximum))
	}
	return queueOption{Values: strings.Join(values, ", "), Default: string(property.Default), Description: property.Description}
}

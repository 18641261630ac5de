package dashboard

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	joboptions "github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// restField is the form's field for the input, or that part of it which has no field of its own.
const restField = "input"

// input returns the job's input that the form has, or nil. It leaves out the fields that it cannot read, and notes the first.
func (f *form) input(q queueCard) []byte {
	var members []string
	for _, o := range q.asked() {
		value := f.option(o)
		if value != "" {
			members = append(members, jsontree.String(o.Name).JSON()+":"+value)
		}
	}
	rest := []byte(f.json(restField))
	if len(q.asked()) > 0 && len(rest) > 0 && rest[0] != '{' {
		f.refuse(restField, `must be a JSON object, such as {"name":"value"}`)
		rest = nil
	}
	switch {
	case len(members) > 0:
		return joboptions.Overlay([]byte("{"+strings.Join(members, ",")+"}"), rest)
	case len(rest) > 0:
		return rest
	}
	return nil
}

// option returns an option's value as JSON, or "" if it is left out.
func (f *form) option(o queueOption) string {
	name := o.fieldName()
	switch o.kind() {
	case checkControl:
		if f.checked(name) {
			return "true"
		}
		return "false"
	case numberControl, integerControl:
		return f.jsonNumber(name)
	case choiceControl, jsonControl:
		return f.json(name)
	}
	// The text goes to a program, for which a space at its end may count.
	text := strings.ReplaceAll(f.values.Get(name), "\r\n", "\n")
	if text == "" {
		return ""
	}
	return jsontree.String(text).JSON()
}

// json returns a field of JSON, compact.
func (f *form) json(name string) string {
	value := jsontext.Value(f.Get(name))
	if len(value) == 0 {
		return ""
	}
	if err := problem.CheckJSON(name, value); err != nil {
		f.unreadable = cmp.Or(f.unreadable, err)
		return ""
	}
	_ = value.Compact() // it has just been checked
	return string(value)
}

// typedNumber allows what a browser does and JSON does not, such as .5 and 007.
var typedNumber = regexp.MustCompile(`^(?:\+|(-))?(\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// jsonNumber keeps a number's digits, which a float could not.
func (f *form) jsonNumber(name string) string {
	text := f.Get(name)
	if text == "" {
		return ""
	}
	parts := typedNumber.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		f.refuse(name, "must be a number, such as 2 or 2.5")
		return ""
	}
	return parts[1] + cmp.Or(strings.TrimLeft(parts[2], "0"), "0") + parts[3] + parts[4]
}

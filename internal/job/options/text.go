package options

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is a top-level member of a job's input, as an argument or a form field carries it.
type Member struct {
	Name string
	// Text is a string as it is, and any other value as compact JSON with the customer's digits.
	Text     string
	IsNumber bool
}

// List returns the members of input in order, without those that are null. Input that is no object has none.
func List(input []byte) ([]Member, error) {
	if jsontext.Value(input).Kind() != '{' {
		return nil, nil
	}
	spans, err := split(input)
	if err != nil {
		return nil, err
	}
	var members []Member
	for _, s := range spans {
		value := jsontext.Value(input[s.start:s.end])
		if value.Kind() == 'n' {
			continue
		}
		text, err := textOf(value)
		if err != nil {
			return nil, unreadable(err)
		}
		members = append(members, Member{Name: s.name, Text: string(text), IsNumber: value.Kind() == '0'})
	}
	return members, nil
}

// Option returns the text of one member, as [List] gives it.
func Option(input []byte, member string) (text string, present bool, err error) {
	members, err := List(input)
	for _, m := range members {
		if m.Name == member {
			return m.Text, true, nil
		}
	}
	return "", false, err
}

func textOf(value jsontext.Value) ([]byte, error) {
	if value.Kind() == '"' {
		return jsontext.AppendUnquote(nil, value)
	}
	compact := value.Clone()
	err := compact.Compact()
	return compact, err
}

// span is where a member's value is in its object's text.
type span struct {
	name       string
	start, end int
}

// split finds the members of a JSON object.
func split(object []byte) ([]span, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	_, err := dec.ReadToken()
	if err != nil {
		return nil, unreadable(err)
	}
	var spans []span
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, unreadable(err)
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, unreadable(err)
		}
		end := int(dec.InputOffset())
		spans = append(spans, span{name: name, start: end - len(value), end: end})
	}
	return spans, nil
}

package options

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// fill appends the defaults of missing members to a JSON object, and to the objects that are its members.
// It splices them into the text, since decoding and encoding again would respell what the customer wrote.
// expanding holds the subschemas whose defaults value is part of, so that a default that refers to itself ends.
func fill(value []byte, r, expanding rules) ([]byte, error) {
	declared := r.members()
	if len(declared) == 0 || jsontext.Value(value).Kind() != '{' {
		return value, nil
	}
	present, err := split(value)
	if err != nil {
		return nil, err
	}
	var filled []byte
	copied := 0
	for _, m := range present {
		inner, err := fill(value[m.start:m.end], declared[m.name], expanding)
		if err != nil {
			return nil, err
		}
		filled = append(filled, value[copied:m.start]...)
		filled = append(filled, inner...)
		copied = m.end
		delete(declared, m.name)
	}
	closing := bytes.LastIndexByte(value, '}')
	filled = append(filled, value[copied:closing]...)

	needsComma := len(present) > 0
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		member, err := defaultMember(name, declared[name], expanding)
		if err != nil {
			return nil, err
		}
		if member == nil {
			continue
		}
		if needsComma {
			filled = append(filled, ',')
		}
		filled = append(filled, member...)
		needsComma = true
	}
	return append(filled, value[closing:]...), nil
}

// defaultMember returns "name":default, or nil if the member has none.
func defaultMember(name string, r, expanding rules) ([]byte, error) {
	source := r.withDefault()
	if source == nil || slices.Contains(expanding, source) {
		return nil, nil
	}
	// The validator holds numbers as the standard library's json.Number, which keeps their digits.
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(*source.Default)
	if err != nil {
		return nil, err
	}
	value, err := fill(bytes.TrimSpace(text.Bytes()), r, append(slices.Clip(expanding), source))
	if err != nil {
		return nil, err
	}
	quoted, err := jsontext.AppendQuote(nil, name)
	return slices.Concat(quoted, []byte(":"), value), err
}

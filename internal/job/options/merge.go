package options

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// rawMember is a member of an object, with its name and value as they were written.
type rawMember struct {
	name        string
	quoted, raw []byte
}

// rawMembers reports false for a value that is no object. No value at all is an object with no members.
func rawMembers(value []byte) (members []rawMember, ok bool) {
	if wire.NotNull(value) == nil {
		return nil, true
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), wire.Options)
	first, err := dec.ReadToken()
	if err != nil || first.Kind() != '{' {
		return nil, false
	}
	for dec.PeekKind() == '"' {
		quoted, err := dec.ReadValue()
		if err != nil {
			return nil, false
		}
		name, _ := jsontext.AppendUnquote(nil, quoted) // the decoder has checked it
		m := rawMember{name: string(name), quoted: bytes.Clone(quoted)}
		raw, err := dec.ReadValue()
		if err != nil {
			return nil, false
		}
		m.raw = bytes.Clone(raw)
		members = append(members, m)
	}
	return members, true
}

func objectOf(members []rawMember) []byte {
	object := []byte{'{'}
	for i, m := range members {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, m.quoted...)
		object = append(object, ':')
		object = append(object, m.raw...)
	}
	return append(object, '}')
}

// Without returns input without some of its members. Input that is no object stays as it is.
func Without(input []byte, drop func(member string) bool) []byte {
	members, ok := rawMembers(input)
	if !ok {
		return input
	}
	return objectOf(slices.DeleteFunc(members, func(m rawMember) bool { return drop(m.name) }))
}

// Overlay returns input with the members of result laid over it. Unless both are objects, a result takes its place.
func Overlay(input, result []byte) []byte {
	if wire.NotNull(result) == nil {
		return input
	}
	under, inputIsObject := rawMembers(input)
	over, resultIsObject := rawMembers(result)
	if !inputIsObject || !resultIsObject {
		return result
	}
	replaced := map[string]bool{}
	for _, m := range over {
		replaced[m.name] = true
	}
	under = slices.DeleteFunc(under, func(m rawMember) bool { return replaced[m.name] })
	return objectOf(append(under, over...))
}

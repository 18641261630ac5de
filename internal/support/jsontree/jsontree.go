// Package jsontree owns JSON as a tree that keeps the order of members and the digits of numbers.
package jsontree

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is a JSON value. It never changes once it is made, so trees may share values.
// A nil Value is one that is absent, and can be read like any other.
type Value struct {
	kind jsontext.Kind
	// text is a string's content, or another scalar as it was written.
	text    string
	members []Member
	items   []*Value
}

// Member is a member of an object.
type Member struct {
	Name  string
	Value *Value
}

// Object returns an object of those members that have a value.
func Object(members ...Member) *Value {
	present := slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Value == nil })
	return &Value{kind: '{', members: present}
}

// Array returns an array.
func Array(items ...*Value) *Value { return &Value{kind: '[', items: items} }

// String returns a string.
func String(text string) *Value { return &Value{kind: '"', text: text} }

// Strings returns an array of strings.
func Strings(texts ...string) *Value {
	array := Array()
	for _, text := range texts {
		array.items = append(array.items, String(text))
	}
	return array
}

// Int returns a number.
func Int(n int) *Value { return &Value{kind: '0', text: strconv.Itoa(n)} }

// Kind returns the first byte of the value's JSON, '0' for any number, or 0 if the value is absent.
func (v *Value) Kind() jsontext.Kind {
	if v == nil {
		return 0
	}
	return v.kind
}

// Text returns a string's content, a number, boolean or null as it was written, or else "".
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// Members returns an object's members, in order.
func (v *Value) Members() []Member {
	if v == nil {
		return nil
	}
	return slices.Clip(v.members)
}

// Items returns an array's items.
func (v *Value) Items() []*Value {
	if v == nil {
		return nil
	}
	return slices.Clip(v.items)
}

// Get returns an object's member, or nil.
func (v *Value) Get(name string) *Value {
	for _, m := range v.Members() {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// With returns a copy of an object with one member set, or removed if value is nil.
func (v *Value) With(name string, value *Value) *Value {
	members := slices.Clone(v.Members())
	i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name })
	if i < 0 {
		return Object(append(members, Member{name, value})...)
	}
	members[i].Value = value
	return Object(members...)
}

// JSON returns the value as compact JSON, or "" if it is absent.
func (v *Value) JSON() string {
	if v == nil {
		return ""
	}
	var text bytes.Buffer
	_ = v.MarshalJSONTo(jsontext.NewEncoder(&text, lenient)) // a buffer takes all, and the options allow any name and string
	return string(bytes.TrimSpace(text.Bytes()))
}

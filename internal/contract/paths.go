package contract

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// paths is the tree of the places in an event's data that templates refer to.
// Step 0 is the data itself, and every step comes after its parent.
type paths []step

type step struct {
	key      string
	position int // the key as an index into an array, or -1
	children []int
}

// add returns the index of the step at the end of keys.
func (p *paths) add(keys []string) int {
	if len(*p) == 0 {
		*p = paths{{}}
	}
	at := 0
	for _, key := range keys {
		parent := &(*p)[at]
		if i := slices.IndexFunc(parent.children, func(c int) bool { return (*p)[c].key == key }); i >= 0 {
			at = parent.children[i]
			continue
		}
		position, err := strconv.Atoi(key)
		if err != nil {
			position = -1
		}
		at = len(*p)
		parent.children = append(parent.children, at)
		*p = append(*p, step{key: key, position: position})
	}
	return at
}

// A finder locates paths in JSON without decoding or copying it.
type finder struct {
	found [][]byte // for each step, its bytes in the data; nil if missing or null

	input   bytes.Buffer
	decoder jsontext.Decoder
	key     []byte
}

// What the data may hold was settled when it was accepted.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (f *finder) find(p paths, data []byte) {
	f.found = append(f.found[:0], make([][]byte, len(p))...)
	if len(p) == 0 {
		return
	}
	f.found[0] = unlessNull(data)
	for i := range p {
		if len(p[i].children) > 0 && f.found[i] != nil {
			f.findChildren(p, p[i].children, f.found[i])
		}
	}
}

// findChildren reads an object or an array as far as the last member wanted.
func (f *finder) findChildren(p paths, wanted []int, container []byte) {
	f.input = *bytes.NewBuffer(container) // which a decoder reads in place
	f.decoder.Reset(&f.input, lenient...)
	open, err := f.decoder.ReadToken()
	isObject := open.Kind() == '{'
	if err != nil || !isObject && open.Kind() != '[' {
		return
	}
	left := len(wanted)
	for position := 0; left > 0; position++ {
		if next := f.decoder.PeekKind(); next == '}' || next == ']' {
			return
		}
		if isObject {
			quoted, err := f.decoder.ReadValue()
			if err != nil {
				return
			}
			f.key, _ = jsontext.AppendUnquote(f.key[:0], quoted)
		}
		value, err := f.decoder.ReadValue()
		if err != nil {
			return
		}
		end := int(f.decoder.InputOffset())
		for _, i := range wanted {
			if f.found[i] == nil && (isObject && p[i].key == string(f.key) || !isObject && p[i].position == position) {
				f.found[i] = unlessNull(container[end-len(value) : end])
				left--
			}
		}
	}
}

func unlessNull(value []byte) []byte {
	if k := jsontext.Value(value).Kind(); k == 'n' || k == 0 {
		return nil
	}
	return value
}

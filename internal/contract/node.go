package contract

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is a TOML or JSON value whose tables keep their order, as a body's
// fields and a request's headers must. A finished node is never changed, so
// contracts share the nodes that they inherit.
type node struct {
	kind    kind
	text    string   // a text's content, or a number or boolean as JSON
	members []member // of a table, or with no keys of a list
}

type member struct {
	key   string
	value *node
}

type kind uint8

const (
	kindTable kind = iota
	kindList
	kindText
	kindNumber
	kindBool
)

func (n *node) index(key string) int {
	return slices.IndexFunc(n.members, func(m member) bool { return m.key == key })
}

// overlay returns top laid over base. Tables merge key by key, with base's
// order first; any other value replaces.
func overlay(base, top *node) *node {
	if base.kind != kindTable || top.kind != kindTable {
		return top
	}
	merged := &node{members: slices.Clone(base.members)}
	for _, m := range top.members {
		if i := merged.index(m.key); i >= 0 {
			merged.members[i].value = overlay(merged.members[i].value, m.value)
		} else {
			merged.members = append(merged.members, m)
		}
	}
	return merged
}

// without returns n less the value at a dotted path, or false if there is
// none. Keys may hold dots themselves, so each is tried as the path's start.
func (n *node) without(path string) (*node, bool) {
	if n.kind != kindTable {
		return n, false
	}
	out := &node{members: slices.Clone(n.members)}
	for i, m := range n.members {
		if m.key == path {
			out.members = slices.Delete(out.members, i, i+1)
			return out, true
		}
		if rest, ok := strings.CutPrefix(path, m.key+"."); ok {
			out.members[i].value, ok = m.value.without(rest)
			if ok {
				return out, true
			}
		}
	}
	return n, false
}

// appendJSON writes a contract's source, whose bytes give it its id: the
// output for a given node must never change.
func (n *node) appendJSON(dst []byte) []byte {
	switch n.kind {
	case kindText:
		return appendQuoted(dst, n.text)
	case kindNumber, kindBool:
		return append(dst, n.text...)
	}
	brackets := brackets(n.kind)
	dst = append(dst, brackets[0])
	for i, m := range n.members {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == kindTable {
			dst = append(appendQuoted(dst, m.key), ':')
		}
		dst = m.value.appendJSON(dst)
	}
	return append(dst, brackets[1])
}

func brackets(k kind) string {
	if k == kindList {
		return "[]"
	}
	return "{}"
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the error only reports that bad UTF-8 was replaced
	return dst
}

// UnmarshalJSONFrom reads a node back from a contract's source.
func (n *node) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"':
		n.kind = kindText
		n.text = token.String()
	case '0':
		n.kind = kindNumber
		n.text = token.String()
	case 't', 'f':
		n.kind = kindBool
		n.text = token.String()
	case '[':
		n.kind = kindList
		return n.readMembers(dec, ']')
	case '{':
		return n.readMembers(dec, '}')
	default:
		return valueError("must not be null")
	}
	return nil
}

func (n *node) readMembers(dec *jsontext.Decoder, end jsontext.Kind) error {
	for dec.PeekKind() != end {
		m := member{value: new(node)}
		if n.kind == kindTable {
			key, err := dec.ReadToken()
			if err != nil {
				return err
			}
			m.key = key.String()
		}
		if err := m.value.UnmarshalJSONFrom(dec); err != nil {
			return err
		}
		n.members = append(n.members, m)
	}
	_, err := dec.ReadToken()
	return err
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// join adds key to a path as TOML would write it, for errors.
func join(path, key string) string {
	if !bareKey.MatchString(key) {
		key = strconv.Quote(key)
	}
	if path == "" {
		return key
	}
	return path + "." + key
}

package contract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An element is one JSON value of a body.
type element struct {
	key    string // in its object
	prefix string // the key as JSON, with its colon; empty in an array

	shape    shape
	literal  string // JSON
	template template
	brackets string
	children []element
}

type shape uint8

const (
	shapeLiteral   shape = iota
	shapeContainer       // an object or an array
	shapeSplice          // a value in the data, byte for byte
	shapeNumber          // a template that yields an integer
	shapeString          // any other template
)

// A variant is the body of one event type.
type variant struct {
	eventType string
	body      element
}

// AppendBody appends the body that delivers m. It is valid JSON if m.Data is.
func (c *Contract) AppendBody(dst []byte, m *Message) []byte {
	return c.render(dst, c.bodyOf(m.Type), m)
}

// AppendField appends one top-level field of that body, or null if it has no
// such field. The contract need not send m's type.
func (c *Contract) AppendField(dst []byte, field string, m *Message) []byte {
	fields := c.bodyOf(m.Type).children
	for i := range fields {
		if fields[i].key == field {
			return c.render(dst, &fields[i], m)
		}
	}
	return append(dst, "null"...)
}

func (c *Contract) bodyOf(eventType string) *element {
	for i := range c.bodyFor {
		if c.bodyFor[i].eventType == eventType {
			return &c.bodyFor[i].body
		}
	}
	return &c.body
}

func (c *Contract) render(dst []byte, e *element, m *Message) []byte {
	s := c.newScope(m, c.bodyPaths)
	out, ok := s.appendElement(dst, e)
	s.release()
	if !ok {
		return append(out[:len(dst)], "null"...)
	}
	return out
}

// appendElement returns false if e has no value; the caller then discards what was appended.
func (s *scope) appendElement(dst []byte, e *element) ([]byte, bool) {
	switch e.shape {
	case shapeLiteral:
		return append(dst, e.literal...), true
	case shapeSplice:
		value := s.data.found[e.template[0].index]
		return append(dst, value...), value != nil
	case shapeNumber:
		return s.appendText(dst, e.template)
	case shapeString:
		start := len(dst)
		dst, ok := s.appendText(append(dst, '"'), e.template)
		if text := dst[start+1:]; slices.ContainsFunc(text, mayNeedEscape) {
			return appendQuoted(dst[:start], string(text)), ok
		}
		return append(dst, '"'), ok
	default:
		return s.appendContainer(dst, e), true
	}
}

func mayNeedEscape(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }

func (s *scope) appendContainer(dst []byte, e *element) []byte {
	dst = append(dst, e.brackets[0])
	first := len(dst)
	for i := range e.children {
		var ok bool
		start := len(dst)
		if start > first {
			dst = append(dst, ',')
		}
		dst = append(dst, e.children[i].prefix...)
		dst, ok = s.appendElement(dst, &e.children[i])
		if !ok {
			dst = dst[:start]
		}
	}
	return append(dst, e.brackets[1])
}

func (c *Contract) compileBody(s *spec) (err error) {
	if s.Body == nil {
		return errors.New(`body: is missing; add a [body] table, or extends = "standard"`)
	}
	p := templateParser{s, inBody, &c.bodyPaths}
	c.body, err = p.element("body", s.Body)
	if err != nil {
		return err
	}
	for _, m := range s.BodyFor.members {
		key := join("body_for", m.key)
		if strings.Contains(m.key, "*") {
			return fmt.Errorf("%s: must name one event type, not a pattern", key)
		}
		body, err := p.element(key, overlay(s.Body, m.value))
		if err != nil {
			return err
		}
		c.bodyFor = append(c.bodyFor, variant{m.key, body})
	}
	return nil
}

func (p templateParser) element(key string, n *node) (element, error) {
	switch n.kind {
	case kindNumber, kindBool:
		return element{literal: n.text}, nil
	case kindText:
		t, err := p.parse(key, n.text)
		return element{shape: shapeOf(t), template: t}, err
	}
	e := element{shape: shapeContainer, brackets: brackets(n.kind)}
	for i, m := range n.members {
		name := m.key
		prefix := string(appendQuoted(nil, m.key)) + ":"
		if n.kind == kindList {
			name = strconv.Itoa(i)
			prefix = ""
		}
		child, err := p.element(join(key, name), m.value)
		if err != nil {
			return e, err
		}
		child.key = m.key
		child.prefix = prefix
		e.children = append(e.children, child)
	}
	return e, nil
}

// shapeOf lets a reference that stands alone keep its JSON type.
func shapeOf(t template) shape {
	switch {
	case len(t) != 1:
		return shapeString
	case t[0].format == asUnix, t[0].format == asUnixMilli:
		return shapeNumber
	case t[0].origin == fromData && t[0].format == asIs && t[0].mapping == nil:
		return shapeSplice
	}
	return shapeString
}

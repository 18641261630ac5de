package contract

import (
	"slices"
	"strings"
)

// Outline says what a value in a body can be, for one event type.
type Outline struct {
	// Key is its name in an object.
	Key  string
	Kind OutlineKind
	// Children are the fields of an object, or the items of a list.
	Children []Outline
	// JSON is the value of a constant.
	JSON []byte
	// Paths are the places in the event's data that it needs. It is left out if one is missing. A copy has exactly one.
	Paths [][]string
	// NeedsSubject says that it is left out if the event has no subject.
	NeedsSubject bool
	// Words describes a value that is made from a template.
	Words   string
	mapping []mapping
}

// OutlineKind is the kind of a value in a body.
type OutlineKind uint8

// The kinds.
const (
	OutlineObject OutlineKind = iota
	OutlineList
	OutlineConstant
	// OutlineCopy is a value of the data as it is, and OutlineMapped is one that has gone through a map.
	OutlineCopy
	OutlineMapped
	OutlineInteger
	OutlineTime
	OutlineText
)

// OutlineBody describes the body of an event type.
func (c *Contract) OutlineBody(eventType string) Outline {
	return c.outline(c.bodyOf(eventType), eventType)
}

// Map returns what a mapped value becomes.
func (o Outline) Map(value string) string {
	for _, m := range o.mapping {
		if m.from == value || m.from == "*" {
			return m.to
		}
	}
	return value
}

func (c *Contract) outline(e *element, eventType string) Outline {
	o := Outline{Key: e.key}
	switch {
	case e.shape == shapeContainer:
		if e.brackets == brackets(kindList) {
			o.Kind = OutlineList
		}
		for i := range e.children {
			o.Children = append(o.Children, c.outline(&e.children[i], eventType))
		}
	case !slices.ContainsFunc(e.template, part.varies):
		o.Kind = OutlineConstant
		o.JSON = c.render(nil, e, &Message{Type: eventType})
	default:
		o.Kind = kindOf(e)
		o.Words = c.describe(e.template)
		o.NeedsSubject = e.template.uses(fromEventSubject, 0)
		o.mapping = e.template[0].mapping
		for _, p := range e.template {
			if p.origin == fromData {
				o.Paths = append(o.Paths, strings.Split(p.name, ".")[1:])
			}
		}
	}
	return o
}

// varies reports whether a part can differ between two events of one type.
func (p part) varies() bool {
	return p.origin != fromLiteral && p.origin != fromEventType && p.origin != fromEventName
}

func kindOf(e *element) OutlineKind {
	first := e.template[0]
	switch {
	case e.shape == shapeSplice:
		return OutlineCopy
	case e.shape == shapeNumber:
		return OutlineInteger
	case len(e.template) > 1:
		return OutlineText
	case first.mapping != nil && first.origin == fromData:
		return OutlineMapped
	case first.format == asRFC3339, first.format == asRFC3339Milli, first.origin == fromEventTime && first.mapping == nil:
		return OutlineTime
	}
	return OutlineText
}

// AlwaysSets reports whether every webhook has the named header. One that refers to the data or the subject may be left out.
func (c *Contract) AlwaysSets(name string) bool {
	mayBeMissing := func(p part) bool { return p.origin == fromData || p.origin == fromEventSubject }
	return slices.ContainsFunc(c.headers, func(h header) bool { return h.name == name && !slices.ContainsFunc(h.value, mayBeMissing) })
}

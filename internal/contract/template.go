package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A template is text with references in braces: "t={attempt.time | unix}".
type template []part

// A part is literal text or one reference.
type part struct {
	origin  origin
	literal string
	name    string // of a reference, as written
	index   int    // of the data path or the signature
	format  format
	mapping []mapping
}

// origin is where a part's value comes from.
type origin uint8

const (
	fromLiteral origin = iota
	fromData
	fromSignature
	fromBody
	fromEventID
	fromEventType
	fromEventName
	fromEventTime
	fromEventSubject
	fromEventAccount
	fromDeliveryID
	fromAttemptNumber
	fromAttemptTime
)

var origins = map[string]origin{
	"body":           fromBody,
	"event.id":       fromEventID,
	"event.type":     fromEventType,
	"event.name":     fromEventName,
	"event.time":     fromEventTime,
	"event.subject":  fromEventSubject,
	"event.account":  fromEventAccount,
	"delivery.id":    fromDeliveryID,
	"attempt.number": fromAttemptNumber,
	"attempt.time":   fromAttemptTime,
}

type format uint8

const (
	asIs format = iota
	asHex
	asUnix
	asUnixMilli
	asRFC3339
	asRFC3339Milli
)

var formats = map[string]format{
	"hex":        asHex,
	"unix":       asUnix,
	"unix_ms":    asUnixMilli,
	"rfc3339":    asRFC3339,
	"rfc3339_ms": asRFC3339Milli,
}

// mapping is one entry of a value map. The one from "*" takes any value, and comes last.
type mapping struct{ from, to string }

// place is where a template stands, which limits what it may refer to.
type place uint8

const (
	inBody place = iota
	inHeader
	inSigned
)

// templateParser parses the templates of one place.
type templateParser struct {
	spec  *spec
	place place
	paths *paths // collects the data paths that they use
}

func (p templateParser) parse(key, text string) (template, error) {
	var t template
	for text != "" {
		next, rest, err := p.next(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		t = append(t, next)
		text = rest
	}
	return t, nil
}

func (p templateParser) next(text string) (next part, rest string, err error) {
	switch {
	case strings.HasPrefix(text, "{{"), strings.HasPrefix(text, "}}"):
		return part{literal: text[:1]}, text[2:], nil
	case text[0] == '}':
		return next, "", errors.New("a } closes nothing; write }} for the character itself")
	case text[0] != '{':
		end := strings.IndexAny(text+"{", "{}")
		return part{literal: text[:end]}, text[end:], nil
	}
	inner, rest, closed := strings.Cut(text[1:], "}")
	if !closed {
		return next, "", errors.New("a { is not closed; write {{ for the character itself")
	}
	name, modifier, modified := strings.Cut(inner, "|")
	next, err = p.reference(strings.TrimSpace(name))
	if err == nil && modified {
		err = p.modify(&next, strings.TrimSpace(modifier))
	}
	if err != nil {
		return next, "", fmt.Errorf("{%s}: %w", inner, err)
	}
	next.name = strings.TrimSpace(name)
	return next, rest, nil
}

func (p templateParser) reference(name string) (part, error) {
	ref := part{origin: origins[name]}
	head, tail, _ := strings.Cut(name, ".")
	switch {
	case head == "data":
		keys := strings.Split(name, ".")[1:]
		if slices.Contains(keys, "") {
			return ref, errors.New("a key in the path is empty")
		}
		return part{origin: fromData, index: p.paths.add(keys)}, nil
	case head == "signatures":
		if p.place != inHeader {
			return ref, errors.New("only a header can hold a signature")
		}
		ref = part{origin: fromSignature, index: slices.Index(sortedKeys(p.spec.Signatures), tail)}
		if ref.index < 0 {
			return ref, fmt.Errorf("there is no table [%s]", join("signatures", tail))
		}
	case ref.origin == fromLiteral:
		return ref, fmt.Errorf("unknown reference; use data, data.PATH, signatures.NAME, %s", oneOf(sortedKeys(origins)))
	case ref.origin == fromBody && p.place != inSigned:
		return ref, errors.New("only a signature's signed text can hold the body")
	case head == "attempt" && p.place == inBody:
		return ref, errors.New("a body is the same at every attempt, so it cannot refer to one; use a header")
	}
	return ref, nil
}

func (p templateParser) modify(ref *part, name string) error {
	if ref.origin == fromBody || ref.origin == fromSignature {
		return errors.New("takes no format or map")
	}
	if entries, ok := p.spec.Maps[name]; ok {
		for _, from := range sortedKeys(entries) {
			if from != "*" {
				ref.mapping = append(ref.mapping, mapping{from, entries[from]})
			}
		}
		if to, ok := entries["*"]; ok {
			ref.mapping = append(ref.mapping, mapping{"*", to})
		}
		return nil
	}
	ref.format = formats[name]
	o := ref.origin
	switch {
	case ref.format == asIs:
		return fmt.Errorf("there is no table [%s], and the formats are %s", join("maps", name), strings.Join(sortedKeys(formats), ", "))
	case ref.format == asHex && o != fromEventID && o != fromDeliveryID:
		return errors.New("hex is a format for event.id and delivery.id")
	case ref.format != asHex && o != fromEventTime && o != fromAttemptTime && o != fromData:
		return fmt.Errorf("%s is a format for times", name)
	}
	return nil
}

func (t template) uses(o origin, index int) bool {
	return slices.ContainsFunc(t, func(p part) bool { return p.origin == o && p.index == index })
}

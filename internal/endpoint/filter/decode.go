package filter

import (
	"bytes"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// The memory that values take, in bytes.
const (
	slotBytes      = 16 // a value's place in a list
	scalarBytes    = 16
	containerBytes = 32
	memberBytes    = 32
	indexBytes     = 48 // a member's entry in the index of a large object
)

const stepsPerValue = 3

// decoder turns JSON into CEL values, and reports to a meter as it goes.
type decoder struct {
	meter  *meter
	tokens *jsontext.Decoder
	// text is a copy of the JSON. Strings without escapes are parts of it.
	text string
}

// decode returns the data as a CEL value, which is an error value if the data is not JSON.
func decode(m *meter, data []byte) ref.Val {
	m.allocateData(len(data))
	m.spend(len(data) / bytesScanned)
	d := decoder{m, jsontext.NewDecoder(bytes.NewBuffer(data), wire.Options), string(data)}
	value, err := d.value()
	if err != nil {
		return types.NewErr("the event's data is not JSON")
	}
	return value
}

func (d *decoder) value() (ref.Val, error) {
	d.meter.spend(stepsPerValue)
	switch d.tokens.PeekKind() {
	case '[':
		return d.list()
	case '{':
		return d.object()
	case '"':
		d.meter.allocateData(scalarBytes)
		text, err := d.string()
		return types.String(text), err
	}
	literal, err := d.literal()
	switch {
	case err != nil:
		return nil, err
	case literal == "null":
		return types.NullValue, nil
	case literal == "true" || literal == "false":
		return types.Bool(literal == "true"), nil
	}
	d.meter.allocateData(scalarBytes / 2)
	return parseNumber(d.meter, literal), nil
}

// literal returns the next value as it is spelled.
func (d *decoder) literal() (string, error) {
	raw, err := d.tokens.ReadValue()
	end := int(d.tokens.InputOffset())
	return d.text[end-len(raw) : end], err
}

func (d *decoder) string() (string, error) {
	quoted, err := d.literal()
	if err != nil {
		return "", err
	}
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	d.meter.spend(stepsPerValue + len(quoted)/8)
	d.meter.allocateData(len(quoted))
	text, err := jsontext.AppendUnquote(nil, []byte(quoted))
	return string(text), err
}

// delimiter reads a bracket or a brace.
func (d *decoder) delimiter() error {
	_, err := d.tokens.ReadToken()
	return err
}

func (d *decoder) list() (ref.Val, error) {
	d.meter.allocateData(containerBytes)
	err := d.delimiter()
	if err != nil {
		return nil, err
	}
	l := &list{}
	for d.tokens.PeekKind() != ']' {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		room := cap(l.items)
		l.items = append(l.items, item)
		d.meter.allocateData((cap(l.items) - room) * slotBytes)
	}
	return l, d.delimiter()
}

func (d *decoder) object() (ref.Val, error) {
	d.meter.allocateData(containerBytes)
	err := d.delimiter()
	if err != nil {
		return nil, err
	}
	o := &object{}
	for d.tokens.PeekKind() != '}' {
		d.meter.spend(stepsPerValue)
		name, err := d.string()
		if err != nil {
			return nil, err
		}
		value, err := d.value()
		if err != nil {
			return nil, err
		}
		before := o.bytes()
		o.set(name, value)
		d.meter.allocateData(o.bytes() - before)
	}
	return o, d.delimiter()
}

package jsontree

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Parse reads one JSON value. Of an object's members with one name it keeps the last, as most parsers do.
func Parse(text []byte) (*Value, error) {
	v := new(Value)
	err := json.Unmarshal(text, v, lenient)
	if err != nil {
		return nil, err
	}
	return v, nil
}

// UnmarshalJSONFrom reads a value.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	v.kind = token.Kind()
	switch v.kind {
	case '{':
		return v.readMembers(dec)
	case '[':
		return v.readItems(dec)
	}
	v.text = token.String()
	return nil
}

func (v *Value) readMembers(dec *jsontext.Decoder) error {
	places := map[string]int{}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadToken()
		if err != nil {
			return err
		}
		m := Member{name.String(), new(Value)}
		err = m.Value.UnmarshalJSONFrom(dec)
		if err != nil {
			return err
		}
		place, repeated := places[m.Name]
		if repeated {
			v.members[place] = m
			continue
		}
		places[m.Name] = len(v.members)
		v.members = append(v.members, m)
	}
	_, err := dec.ReadToken()
	return err
}

func (v *Value) readItems(dec *jsontext.Decoder) error {
	for dec.PeekKind() != ']' {
		item := new(Value)
		err := item.UnmarshalJSONFrom(dec)
		if err != nil {
			return err
		}
		v.items = append(v.items, item)
	}
	_, err := dec.ReadToken()
	return err
}

// MarshalJSONTo writes the value.
func (v *Value) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch v.kind {
	case '{':
		return v.writeMembers(enc)
	case '[':
		return json.MarshalEncode(enc, v.items)
	case '"':
		return enc.WriteToken(jsontext.String(v.text))
	}
	return enc.WriteValue(jsontext.Value(v.text))
}

func (v *Value) writeMembers(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginObject)
	if err != nil {
		return err
	}
	for _, m := range v.members {
		err = enc.WriteToken(jsontext.String(m.Name))
		if err != nil {
			return err
		}
		err = m.Value.MarshalJSONTo(enc)
		if err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

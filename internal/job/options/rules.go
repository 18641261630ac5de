package options

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// rules are the subschemas that all apply to one value.
type rules []*jsonschema.Schema

// with adds a subschema and those that it names by $ref and allOf.
func (r rules) with(s *jsonschema.Schema) rules {
	if s == nil || slices.Contains(r, s) {
		return r
	}
	r = append(r, s).with(s.Ref)
	for _, part := range s.AllOf {
		r = r.with(part)
	}
	return r
}

// members returns the rules of each property.
func (r rules) members() map[string]rules {
	members := map[string]rules{}
	for _, s := range r {
		for name, property := range s.Properties {
			members[name] = members[name].with(property)
		}
	}
	return members
}

// withDefault returns the first subschema that gives a default, or nil.
func (r rules) withDefault() *jsonschema.Schema {
	for _, s := range r {
		if s.Default != nil {
			return s
		}
	}
	return nil
}

func (r rules) takeFreeText() bool {
	for _, s := range r {
		noStrings := s.Types != nil && !slices.Contains(s.Types.ToStrings(), "string")
		if s.Enum != nil || s.Const != nil || noStrings {
			return false
		}
	}
	return true
}

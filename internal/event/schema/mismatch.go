package schema

import (
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Mismatch is one thing that is wrong with data.
type Mismatch struct {
	// Path leads to the value at fault, or to the member that is missing or not allowed.
	Path  []string
	Cause string
}

// FirstMismatch is [Schema.Validate] with the place apart from the cause. It returns nil for data that matches.
// Only those faults count for which counts returns true; it gets the path of the value that was checked.
func (s *Schema) FirstMismatch(data []byte, counts func(path []string) bool) *Mismatch {
	err := s.validate(data)
	if err == nil {
		return nil
	}
	tree, ok := errors.AsType[*fault](err)
	if !ok {
		return &Mismatch{Cause: shorten(err.Error())}
	}
	leaves := slices.DeleteFunc(faults(tree), func(leaf *fault) bool { return !counts(leaf.InstanceLocation) })
	if len(leaves) == 0 {
		return nil
	}
	return mismatchOf(slices.MinFunc(leaves, byPlace))
}

func mismatchOf(leaf *fault) *Mismatch {
	const unknown = "the schema has no such member"
	path := slices.Clip(leaf.InstanceLocation)
	switch k := leaf.ErrorKind.(type) {
	case *kind.Required:
		return &Mismatch{Path: append(path, k.Missing[0]), Cause: "required"}
	case *kind.DependentRequired:
		return &Mismatch{Path: append(path, k.Missing[0]), Cause: "required with " + k.Prop}
	case *kind.AdditionalProperties:
		return &Mismatch{Path: append(path, slices.Min(k.Properties)), Cause: unknown}
	case *kind.FalseSchema:
		return &Mismatch{Path: path, Cause: "not allowed"}
	}
	return &Mismatch{Path: path, Cause: explain(&fault{ErrorKind: leaf.ErrorKind}).Error()}
}

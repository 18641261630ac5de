package schema

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

type fault = jsonschema.ValidationError

// explain cuts the validator's tree of errors down to one line.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	if tree, ok := errors.AsType[*fault](err); ok {
		err = slices.MinFunc(faults(tree), byPlace)
	}
	return errors.New(shorten(strings.TrimPrefix(err.Error(), "at '': ")))
}

// shorten leaves out the middle of a line, where a long value stands between the place and the cause.
func shorten(line string) string {
	const kept = 250
	if len(line) > 2*kept {
		line = textfile.Head(line, kept) + "…" + textfile.Tail(line, kept)
	}
	return strings.ToValidUTF8(line, "")
}

// byPlace gives the same answer each time, although the validator visits an object's members in any order.
func byPlace(a, b *fault) int { return slices.Compare(a.InstanceLocation, b.InstanceLocation) }

// faults returns the leaves of a tree of errors. Of a choice it follows only the branch that the data was meant for.
func faults(tree *fault) (leaves []*fault) {
	if len(tree.Causes) == 0 {
		return []*fault{tree}
	}
	switch tree.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return likeliestBranch(tree)
	case *kind.Contains, *kind.MinContains:
		return []*fault{{InstanceLocation: tree.InstanceLocation, ErrorKind: tree.ErrorKind}} // no one item is at fault
	}
	for _, cause := range tree.Causes {
		leaves = append(leaves, faults(cause)...)
	}
	return leaves
}

// distance is how far data is from one branch of a choice, by the weightiest sign first.
type distance struct {
	// wrongTypes are those of the value itself, as of an object against the branch for null.
	wrongTypes int
	// wrongTags are members that differ from the one value which the branch allows them.
	wrongTags int
	faults    int
	// depth is that of its deepest fault. More of the data has matched on the way to a deeper one.
	depth int
}

func (d distance) compare(other distance) int {
	return cmp.Or(
		cmp.Compare(d.wrongTypes, other.wrongTypes),
		cmp.Compare(d.wrongTags, other.wrongTags),
		cmp.Compare(d.faults, other.faults),
		cmp.Compare(other.depth, d.depth),
	)
}

func distanceOf(leaves []*fault, choiceDepth int) (d distance) {
	for _, leaf := range leaves {
		depth := len(leaf.InstanceLocation) - choiceDepth
		_, isType := leaf.ErrorKind.(*kind.Type)
		switch {
		case depth == 0 && isType:
			d.wrongTypes = 1
		case depth == 1 && isTag(leaf):
			d.wrongTags++
		}
		d.faults += weight(leaf)
		d.depth = max(d.depth, depth)
	}
	return d
}

func isTag(leaf *fault) bool {
	switch k := leaf.ErrorKind.(type) {
	case *kind.Const:
		return true
	case *kind.Enum:
		return len(k.Want) == 1
	}
	return false
}

// weight counts each of the members that one error lists.
func weight(leaf *fault) int {
	switch k := leaf.ErrorKind.(type) {
	case *kind.Required:
		return len(k.Missing)
	case *kind.AdditionalProperties:
		return len(k.Properties)
	}
	return 1
}

func likeliestBranch(choice *fault) (best []*fault) {
	var least distance
	var wantedTypes []string
	for _, branch := range choice.Causes {
		leaves := faults(branch)
		d := distanceOf(leaves, len(choice.InstanceLocation))
		if best == nil || d.compare(least) < 0 {
			best = leaves
			least = d
		}
		if wrong, ok := leaves[0].ErrorKind.(*kind.Type); ok {
			wantedTypes = append(wantedTypes, wrong.Want...)
		}
	}
	wrong, isType := best[0].ErrorKind.(*kind.Type)
	if least.wrongTypes > 0 && isType {
		// The value has the type of no branch, so the error names them all.
		slices.Sort(wantedTypes)
		return []*fault{{InstanceLocation: choice.InstanceLocation, ErrorKind: &kind.Type{Got: wrong.Got, Want: slices.Compact(wantedTypes)}}}
	}
	return best
}

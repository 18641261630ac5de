package options

import (
	"github.com/ringback-dev/ringback/internal/support/jsontree"
	"github.com/ringback-dev/ringback/internal/support/schemaset"
)

// Step is a queue in a pipeline. Its Schema may be nil.
type Step struct {
	Name   string
	Schema *Schema
}

// OfPipeline returns the schema to show for a pipeline that has none: its first step's, with the members of the later ones.
// Those are never required, since an earlier step's result may bring them. It returns nil if no step has a schema.
func OfPipeline(steps []Step) ([]byte, error) {
	set := schemaset.New(schemaset.Defs)
	joined := jsontree.Object().With("type", jsontree.String("object"))
	var first []byte
	var later []jsontree.Member
	for i, step := range steps {
		if step.Schema == nil {
			continue
		}
		root, err := jsontree.Parse(step.Schema.source)
		if err != nil {
			return nil, err
		}
		flat := set.Flatten(set.Ref(set.Add(step.Name, root)))
		if i == 0 {
			first = step.Schema.source
			joined = flat
		} else {
			later = append(later, flat.Get("properties").Members()...)
		}
	}
	if len(later) == 0 {
		return first, nil
	}
	properties := schemaset.JoinProperties(append(joined.Get("properties").Members(), later...))
	return []byte(set.Standalone(joined.With("properties", properties)).JSON()), nil
}

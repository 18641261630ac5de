package schema

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var errTooManySteps = errors.New("it takes too long to check; make it smaller or less deep")

// steps counts the subschemas that one validation applies. Under a choice
// that refers to itself, their number doubles with each level of the data.
type steps struct {
	limit, taken int
}

// register has the validator call [steps.Validate] for every subschema, as if each had one more keyword.
func (s *steps) register(compiler *jsonschema.Compiler) {
	if s.limit == 0 {
		return
	}
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "ringback:///steps",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return s, nil },
	})
}

// Validate panics at the limit, since the validator has no other way to be stopped.
func (s *steps) Validate(*jsonschema.ValidatorContext, any) {
	s.taken++
	if s.taken > s.limit {
		panic(errTooManySteps)
	}
}

// within runs one validation, and turns the panic at the limit into its error.
func (s *steps) within(validate func() error) (err error) {
	s.taken = 0
	defer func() {
		if s.taken > s.limit {
			_ = recover()
			err = errTooManySteps
		}
	}()
	return validate()
}

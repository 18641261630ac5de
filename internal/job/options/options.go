// Package options owns a job's input as a set of options: checking it against
// its queue's JSON Schema, filling in defaults, and reading a member as text.
package options

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/event/schema"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// Schema is a queue's compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	source   []byte
	compiled *schema.Schema
	members  map[string]rules
}

// Compile returns the schema in a file's bytes, or an error of one line.
func Compile(source []byte) (*Schema, error) {
	text := jsontext.Value(bytes.Clone(textfile.Decode(source)))
	err := text.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false))
	if err != nil {
		return nil, fmt.Errorf("not JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	compiled, err := schema.CompileBounded(text, maxSteps)
	if err != nil {
		return nil, err
	}
	s := &Schema{source: text, compiled: compiled}
	s.members = s.root().members()
	// A default that breaks its own rules would refuse every customer who leaves it out.
	defaults, err := fill([]byte("{}"), s.root(), nil)
	if err == nil {
		err = s.CheckMembers(defaults)
	}
	if err != nil {
		return nil, fmt.Errorf("a default does not match the schema: %s", err.Error())
	}
	return s, nil
}

func (s *Schema) root() rules { return rules(nil).with(s.compiled.Root()) }

// Source returns the schema as compact JSON.
func (s *Schema) Source() []byte { return s.source }

// Declares reports whether the schema has member among its top-level properties, also through $ref and allOf.
func (s *Schema) Declares(member string) bool { return len(s.members[member]) > 0 }

// Members returns the declared members, sorted.
func (s *Schema) Members() []string { return slices.Sorted(maps.Keys(s.members)) }

// TakesFreeText reports whether a member may be a string that the schema does not list.
func (s *Schema) TakesFreeText(member string) bool { return s.members[member].takeFreeText() }

// Check returns input with the defaults of its missing members appended, or a 422 that names the member at fault.
// No input counts as {}. The customer's own bytes stay as they are.
func (s *Schema) Check(input []byte) (filled []byte, err error) {
	input = orEmpty(input)
	err = checkBounds(input)
	if err != nil {
		return nil, err
	}
	filled, err = fill(input, s.root(), nil)
	if err != nil {
		return nil, err
	}
	err = refusal(s.compiled.FirstMismatch(filled, func([]string) bool { return true }))
	if err != nil {
		return nil, err
	}
	return filled, nil
}

// CheckMembers checks only the declared members that input has. It is for a
// pipeline's later steps, whose required members may come from a result.
func (s *Schema) CheckMembers(input []byte) error {
	input = orEmpty(input)
	err := checkBounds(input)
	if err != nil {
		return err
	}
	filled, err := fill(input, s.root(), nil)
	if err != nil {
		return err
	}
	inDeclared := func(path []string) bool { return len(path) > 0 && s.Declares(path[0]) }
	return refusal(s.compiled.FirstMismatch(filled, inDeclared))
}

func orEmpty(input []byte) []byte {
	if wire.NotNull(bytes.TrimSpace(input)) == nil {
		return []byte("{}")
	}
	return input
}

func refusal(m *schema.Mismatch) error {
	if m == nil {
		return nil
	}
	return problem.Invalid(Field(m.Path...), "%s", m.Cause)
}

// Field returns the name of a value within input as a refusal gives it, such as input.pages[2].
func Field(path ...string) string {
	var field strings.Builder
	field.WriteString("input")
	for _, step := range path {
		_, err := strconv.ParseUint(step, 10, 32)
		if err == nil {
			fmt.Fprintf(&field, "[%.100s]", step)
		} else {
			fmt.Fprintf(&field, ".%.100s", step)
		}
	}
	return field.String()
}

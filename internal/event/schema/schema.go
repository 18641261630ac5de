// Package schema owns JSON Schemas: compiling one that stands alone, and saying what is wrong with data that does not match.
package schema

import (
	"bytes"
	"runtime"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yosida95/uritemplate/v3"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	source   []byte
	root     *jsonschema.Schema
	maxSteps int
	// shared serves all callers at once, unless the schema has patterns or a limit of steps.
	shared *validator
	// idle has a place for each CPU. A validator that keeps count serves one caller at a time, and nil is one not yet compiled.
	idle chan *validator
}

// validator is a schema with the clock of its patterns and the count of its steps.
type validator struct {
	schema   *jsonschema.Schema
	patterns *patterns
	steps    *steps
}

// Compile returns the schema, or an error of one line.
func Compile(source []byte) (*Schema, error) { return CompileBounded(source, 0) }

// CompileBounded is [Compile] for a schema that gives up on data after it has applied maxSteps subschemas. 0 is no limit.
func CompileBounded(source []byte, maxSteps int) (*Schema, error) {
	first, err := newValidator(source, maxSteps)
	if err != nil {
		return nil, err
	}
	if !first.patterns.used && maxSteps == 0 {
		return &Schema{root: first.schema, shared: first}, nil
	}
	s := &Schema{source: source, root: first.schema, maxSteps: maxSteps, idle: make(chan *validator, runtime.GOMAXPROCS(0))}
	s.idle <- first
	for len(s.idle) < cap(s.idle) {
		s.idle <- nil
	}
	return s, nil
}

func newValidator(source []byte, maxSteps int) (*validator, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	const location = "ringback:///schema"
	v := &validator{patterns: new(patterns), steps: &steps{limit: maxSteps}}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref reads no file and no URL
	compiler.UseRegexpEngine(v.patterns.compile)
	compiler.RegisterFormat(&jsonschema.Format{Name: "uri-template", Validate: checkURITemplate})
	v.steps.register(compiler)
	err = compiler.AddResource(location, doc)
	if err != nil {
		return nil, explain(err)
	}
	v.schema, err = compiler.Compile(location)
	if err != nil {
		return nil, explain(err)
	}
	v.patterns.compiled = true
	return v, nil
}

// checkURITemplate takes the place of the validator's own check, which refuses a slash between braces, as in {/id}.
func checkURITemplate(value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	_, err := uritemplate.New(text)
	return err
}

// Validate returns nil for JSON that matches, and else an error of one line that names the place at fault.
func (s *Schema) Validate(data []byte) error {
	return explain(s.validate(data))
}

// validate returns the validator's whole tree of errors, or the reason why it has no answer.
func (s *Schema) validate(data []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if s.shared != nil {
		return s.shared.schema.Validate(value)
	}
	v := <-s.idle
	defer func() { s.idle <- v }()
	if v == nil {
		v, err = newValidator(s.source, s.maxSteps)
		if err != nil {
			return err
		}
	}
	v.patterns.begin()
	err = v.steps.within(func() error { return v.schema.Validate(value) })
	if v.patterns.failure != nil {
		return v.patterns.failure
	}
	return err
}

// Root returns the compiled keywords, for reading only.
func (s *Schema) Root() *jsonschema.Schema { return s.root }

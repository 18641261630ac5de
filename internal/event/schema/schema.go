// Package schema owns JSON Schemas: compiling one that stands alone, and saying what is wrong with data that does not match.
package schema

import (
	"bytes"
	"errors"
	"runtime"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yosida95/uritemplate/v3"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	source []byte
	// shared serves all callers at once, unless the schema has patterns.
	shared *validator
	// idle has a place for each CPU. A validator with patterns serves one caller at a time, and nil is one not yet compiled.
	idle chan *validator
}

// validator is a schema with the clock of its patterns.
type validator struct {
	schema   *jsonschema.Schema
	patterns *patterns
}

// Compile returns the schema, or an error of one line.
func Compile(source []byte) (*Schema, error) {
	first, err := newValidator(source)
	if err != nil {
		return nil, err
	}
	if !first.patterns.used {
		return &Schema{shared: first}, nil
	}
	s := &Schema{source: source, idle: make(chan *validator, runtime.GOMAXPROCS(0))}
	s.idle <- first
	for len(s.idle) < cap(s.idle) {
		s.idle <- nil
	}
	return s, nil
}

func newValidator(source []byte) (*validator, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	const location = "ringback:///schema"
	v := &validator{patterns: new(patterns)}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref reads no file and no URL
	compiler.UseRegexpEngine(v.patterns.compile)
	compiler.RegisterFormat(&jsonschema.Format{Name: "uri-template", Validate: checkURITemplate})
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
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if s.shared != nil {
		return explain(s.shared.schema.Validate(value))
	}
	v := <-s.idle
	defer func() { s.idle <- v }()
	if v == nil {
		v, err = newValidator(s.source)
		if err != nil {
			return err
		}
	}
	v.patterns.begin()
	err = v.schema.Validate(value)
	if v.patterns.failure != nil {
		return errors.New(shorten(v.patterns.failure.Error()))
	}
	return explain(err)
}

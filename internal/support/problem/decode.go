package problem

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// BodyField stands for the whole body in a refusal.
const BodyField = "body"

// ExplainJSON turns the decoder's error into a refusal that names the field or the place.
func ExplainJSON(err error, text []byte) error {
	if err == nil || As(err) != nil {
		return err
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Malformed("the body is not JSON: %s", syntaxCause(syntax, text))
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Malformed("the body is not JSON: %v", err)
	}
	field := fieldName(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return Invalid(field, "this route has no such field; /docs lists its fields")
	case semantic.GoType == reflect.TypeFor[wire.Time]():
		return Invalid(field, "%v", semantic.Err)
	case semantic.GoType == nil:
		return Invalid(field, "cannot be read")
	}
	return Invalid(field, "must be %s", kindName(semantic.GoType))
}

// CheckJSON refuses a form field that is not one JSON value.
func CheckJSON(field string, text []byte) error {
	var raw jsontext.Value
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, &raw, wire.Options)); ok {
		return Invalid(field, "not JSON: %s", syntaxCause(syntax, text))
	}
	return nil
}

func syntaxCause(err *jsontext.SyntacticError, text []byte) string {
	if err := textfile.Misencoded(text); err != nil {
		return err.Error()
	}
	before := text[:min(int(err.ByteOffset), len(text))]
	cause := err.Err
	if errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("it ends too early")
	}
	return fmt.Sprintf("%v, at line %d, column %d", cause, bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'))
}

// fieldName writes /events/3/type as events[3].type.
func fieldName(p jsontext.Pointer) (name string) {
	for token := range p.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name += "[" + token + "]"
		} else {
			name += fmt.Sprintf(".%.100s", token)
		}
	}
	if name == "" {
		return BodyField
	}
	return strings.TrimPrefix(name, ".")
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

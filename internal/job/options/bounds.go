package options

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// These bound the time and memory of one check. The validator keeps an error, with its
// path, for each value at fault, and works out every digit of a number such as 1e999999.
const (
	maxTokens         = 100_000
	maxDepth          = 32
	maxNumberBytes    = 100
	maxExponentDigits = 3
	maxSteps          = 100_000
)

// checkBounds refuses input that would cost too much to validate, or that has a member twice.
func checkBounds(input []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(input))
	for range maxTokens + 1 {
		token, err := dec.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return unreadable(err)
		case dec.StackDepth() > maxDepth:
			return problem.Invalid(Field(), "nested more than %d levels deep", maxDepth)
		case token.Kind() == '0' && !modest(token.String()):
			return problem.Invalid(fieldAt(dec.StackPointer()), "the number has too many digits")
		}
	}
	return problem.Invalid(Field(), "has more than %d names and values", maxTokens)
}

func modest(number string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	return len(number) <= maxNumberBytes && len(strings.TrimLeft(exponent, "+-0")) <= maxExponentDigits
}

// unreadable turns the decoder's error into a refusal. Parsers differ in which of two
// members with one name they keep, so what is checked might not be what is used.
func unreadable(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return problem.Invalid(fieldAt(syntax.JSONPointer), "given twice")
	}
	return problem.Invalid(Field(), "not valid JSON")
}

func fieldAt(p jsontext.Pointer) string { return Field(slices.Collect(p.Tokens())...) }

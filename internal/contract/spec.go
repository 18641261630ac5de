package contract

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// spec is a contract's source. Databases keep sources for good, so a key is
// never removed or given another meaning, and a new key's zero value must mean
// what its absence meant.
type spec struct {
	Lineage     []string                     `json:"lineage"`
	Description string                       `json:"description"`
	Audience    Audience                     `json:"audience"`
	HTTPSOnly   bool                         `json:"https_only"`
	Events      node                         `json:"events"`
	Body        *node                        `json:"body"`
	BodyFor     node                         `json:"body_for"`
	Maps        map[string]map[string]string `json:"maps"`
	Headers     node                         `json:"headers"`
	Signatures  map[string]signatureSpec     `json:"signatures"`
	Secret      secretSpec                   `json:"secret"`
	Timeouts    timeoutsSpec                 `json:"timeouts"`
	Retry       retrySpec                    `json:"retry"`
}

type signatureSpec struct {
	Signed        string  `json:"signed"`
	Algorithm     string  `json:"algorithm"`
	Encoding      string  `json:"encoding"`
	Prefix        string  `json:"prefix"`
	Ed25519Prefix *string `json:"ed25519_prefix"`
	Separator     string  `json:"separator"`
}

type secretSpec struct {
	Owner    SecretOwner `json:"owner"`
	Form     secretForm  `json:"form"`
	Rotation string      `json:"rotation"`
}

type timeoutsSpec struct {
	Connect duration `json:"connect"`
	Answer  duration `json:"answer"`
}

type retrySpec struct {
	Delays        []duration `json:"delays"`
	Jitter        []float64  `json:"jitter"`
	MaxRetryAfter duration   `json:"max_retry_after"`
	GoneDisables  bool       `json:"gone_disables"`
}

// A valueError is a cause in the author's terms; decodeSpec adds the key.
type valueError string

func (e valueError) Error() string { return string(e) }

// decodeSpec words its errors for someone who wrote TOML, not JSON or Go.
func decodeSpec(source []byte) (*spec, error) {
	s := new(spec)
	err := json.Unmarshal(source, s, json.RejectUnknownMembers(true))
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return s, err
	}
	var key string
	for token := range semantic.JSONPointer.Tokens() {
		key = join(key, token)
	}
	if cause, ok := errors.AsType[valueError](err); ok {
		return nil, fmt.Errorf("%s: %w", key, cause)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return nil, fmt.Errorf("%s: unknown key; use %s", key, oneOf(keysOf(semantic.GoType)))
	}
	hint := ""
	if semantic.JSONKind == '{' && strings.HasPrefix(key, "maps.") {
		hint = quotingHint(&node{kind: kindTable})
	}
	return nil, fmt.Errorf("%s: must be %s%s", key, describe(semantic.GoType), hint)
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for field := range t.Fields() {
		keys = append(keys, field.Tag.Get("json"))
	}
	if t == reflect.TypeFor[spec]() {
		// A file says extends and drop where its source has lineage.
		return append([]string{"extends", "drop"}, keys[1:]...)
	}
	return keys
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[duration]() {
		return `a duration in quotes, such as "30s"`
	}
	switch t.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list in square brackets"
	default:
		return "a table"
	}
}

// choose checks that a key has one of its allowed values.
func choose[T ~string](key string, got T, allowed ...T) error {
	switch {
	case slices.Contains(allowed, got):
		return nil
	case got == "":
		return fmt.Errorf("%s: is missing; use %s", key, oneOf(allowed))
	}
	return fmt.Errorf("%s: %q is unknown; use %s", key, got, oneOf(allowed))
}

// oneOf writes "a, b or c".
func oneOf[T ~string](choices []T) string {
	var list strings.Builder
	for i, choice := range choices {
		if i > 0 && i == len(choices)-1 {
			list.WriteString(" or ")
		} else if i > 0 {
			list.WriteString(", ")
		}
		list.WriteString(string(choice))
	}
	return list.String()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

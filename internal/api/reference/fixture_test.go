package reference_test

import (
	"iter"
	"net/url"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func withQueues(queues map[string]config.Queue) servertest.Option {
	return func(s *servertest.Server) { s.Config.Queues = queues }
}

func compile(t *testing.T, source string) *options.Schema {
	t.Helper()
	schema, err := options.Compile([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

type document struct {
	Version    string                          `json:"openapi"`
	Paths      map[string]map[string]operation `json:"paths"`
	Webhooks   map[string]map[string]operation `json:"webhooks"`
	Components struct {
		Schemas map[string]struct{} `json:"schemas"`
	} `json:"components"`

	t    *testing.T
	text string
}

type operation struct {
	ID         string                `json:"operationId"`
	Security   []map[string][]string `json:"security"`
	Responses  map[string]struct{}   `json:"responses"`
	Parameters []struct {
		Name     string `json:"name"`
		In       string `json:"in"`
		Required bool   `json:"required"`
	} `json:"parameters"`
}

func fetch(t *testing.T, caller servertest.Caller) document {
	t.Helper()
	answer := caller.Do("GET /openapi.json", "")
	doc := servertest.Decode[document](answer)
	doc.t = t
	doc.text = string(answer.Body)
	return doc
}

// operations yields each route with its path, and each webhook with its name.
func (d document) operations() iter.Seq2[string, operation] {
	return func(yield func(string, operation) bool) {
		for _, items := range []map[string]map[string]operation{d.Paths, d.Webhooks} {
			for path, methods := range items {
				for _, op := range methods {
					if !yield(path, op) {
						return
					}
				}
			}
		}
	}
}

// check validates JSON against the schema at a place in the document, with a validator that knows nothing of how that was made.
func (d document) check(value string, place ...string) error {
	d.t.Helper()
	location := "file:///openapi.json#"
	for _, step := range append(place, "schema") {
		location += "/" + url.PathEscape(strings.ReplaceAll(step, "/", "~1"))
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("file:///openapi.json", d.parse(d.text)); err != nil {
		d.t.Fatal(err)
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		d.t.Fatal(err)
	}
	return schema.Validate(d.parse(value))
}

func (d document) parse(text string) any {
	d.t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		d.t.Fatal(err)
	}
	return value
}

package options_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const pages = `{
  "$defs": {
    "range": {"properties": {"first": {"type": "integer", "minimum": 1, "default": 1}}},
    "dpi": {"type": "number", "default": 150.0}
  },
  "type": "object",
  "allOf": [{"$ref": "#/$defs/range"}],
  "required": ["lang"],
  "properties": {
    "lang": {"enum": ["de", "en"]},
    "dpi": {"$ref": "#/$defs/dpi"},
    "skip": {"type": "array", "items": {"type": "integer"}},
    "note": {"type": "string"},
    "page": {"type": "object", "additionalProperties": false, "properties": {"size": {"default": "<A4>"}}}
  }
}`

func compile(t *testing.T, source string) *options.Schema {
	t.Helper()
	s, err := options.Compile([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantRefusal(t *testing.T, err error, field, words string) {
	t.Helper()
	p := problem.As(err)
	if p == nil || p.Status != 422 || p.Field != field || !strings.Contains(p.Detail, words) {
		t.Errorf("got %v, want a 422 for %s with %q", err, field, words)
	}
}

func TestASchemaReadsAlikeHoweverItWasSaved(t *testing.T) {
	s := compile(t, "\uFEFF"+strings.ReplaceAll(pages, "\n", "\r\n"))
	if !strings.HasPrefix(string(s.Source()), `{"$defs":{"range":`) {
		t.Errorf("Source() = %s", s.Source())
	}
	if !slices.Equal(s.Members(), []string{"dpi", "first", "lang", "note", "page", "skip"}) || !s.Declares("first") || s.Declares("size") {
		t.Errorf("Members() = %v", s.Members())
	}
	if !s.TakesFreeText("note") || s.TakesFreeText("lang") || s.TakesFreeText("dpi") {
		t.Error("only note takes free text")
	}
}

func TestAWrongSchemaIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		``:                      "not JSON",
		`{"type": "object",}`:   "not JSON",
		`{"type": "text"}`:      "/type",
		`{"$ref":"other.json"}`: "other.json",
		`{"properties":{"n":{"type":"integer","default":"1"}}}`: "a default does not match the schema: input.n",
	} {
		_, err := options.Compile([]byte(source))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", source, err, want)
		}
	}
}

func TestDefaultsAreAppendedToTheCustomersOwnBytes(t *testing.T) {
	for _, c := range []struct{ schema, input, want string }{
		{pages, `{"lang":"de"}`, `{"lang":"de","dpi":150.0,"first":1}`},
		{pages, ` { "z":1.50e0, "page": { }, "lang":"\u0064e", "dpi":72 }`, ` { "z":1.50e0, "page": { "size":"<A4>"}, "lang":"\u0064e", "dpi":72 ,"first":1}`},
		{`{"properties":{"a":{"default":{},"properties":{"b":{"default":2}}}}}`, ``, `{"a":{"b":2}}`},
		{`{"properties":{"a":{"$ref":"#","default":{}}}}`, `null`, `{"a":{}}`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"default":1}}}`, `{}`, `{"a":1}`},
		{`{"type":"array"}`, `[1]`, `[1]`},
	} {
		got, err := compile(t, c.schema).Check([]byte(c.input))
		if err != nil || string(got) != c.want {
			t.Errorf("%s gives %s, %v; want %s", c.input, got, err, c.want)
		}
	}
}

func TestARefusalNamesTheMember(t *testing.T) {
	s := compile(t, pages)
	for _, c := range []struct{ input, field, words string }{
		{``, "input.lang", "required"},
		{`[]`, "input", "want object"},
		{`{"lang":"fr"}`, "input.lang", "'de', 'en'"},
		{`{"lang":"de","first":0}`, "input.first", "minimum"},
		{`{"lang":"de","skip":[1,"2"]}`, "input.skip[1]", "want integer"},
		{`{"lang":"de","page":{"color":1}}`, "input.page.color", "no such member"},
		{`{"lang":"--help","l\u0061ng":"de"}`, "input.lang", "twice"},
		{`{"lang":"de","first":1e9999999}`, "input.first", "too many digits"},
		{`{"lang":"de","first":` + strings.Repeat("9", 1<<20) + `}`, "input.first", "too many digits"},
		{`{"skip":[` + strings.Repeat(`[],`, 300_000) + `1]}`, "input", "more than 100000"},
		{strings.Repeat("[", 40) + strings.Repeat("]", 40), "input", "levels deep"},
	} {
		_, err := s.Check([]byte(c.input))
		wantRefusal(t, err, c.field, c.words)
	}
}

func TestAChoiceThatRefersToItselfIsCheckedWithinBounds(t *testing.T) {
	s := compile(t, `{"anyOf":[
		{"properties":{"of":{"$ref":"#"}},"required":["all"]},
		{"properties":{"of":{"$ref":"#"}},"required":["any"]}]}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := s.Check([]byte(strings.Repeat(`{"of":`, 30) + "{}" + strings.Repeat("}", 30)))
	runtime.ReadMemStats(&after)
	wantRefusal(t, err, "input", "too long to check")
	allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
	if allocated > 128 {
		t.Errorf("it allocated %d MiB", allocated)
	}
	_, err = s.Check([]byte(`{"all":1,"of":{"any":1}}`))
	if err != nil {
		t.Errorf("the next check gives %v", err)
	}
}

func TestALaterStepChecksOnlyTheMembersThatAreThere(t *testing.T) {
	s := compile(t, `{"additionalProperties":false,"required":["text"],"properties":{"text":{"type":"string"},"width":{"type":"integer"}}}`)
	err := s.CheckMembers([]byte(`{"width":80,"lang":"de"}`))
	if err != nil {
		t.Error(err)
	}
	wantRefusal(t, s.CheckMembers([]byte(`{"width":"wide","lang":"de"}`)), "input.width", "want integer")
}

func TestAMemberAsText(t *testing.T) {
	input := []byte(`{"s":"a \"b\"\n\u00e9", "n":1.50, "b":false, "a":[1, "x"], "o":{ "k":null }, "empty":"", "null":null}`)
	for member, want := range map[string]string{"s": "a \"b\"\né", "n": "1.50", "b": "false", "a": `[1,"x"]`, "o": `{"k":null}`, "empty": ""} {
		got, present, err := options.Option(input, member)
		if got != want || !present || err != nil {
			t.Errorf("%s is %q, %v, %v; want %q", member, got, present, err, want)
		}
	}
	for _, absent := range []string{string(input), `[1]`, ``} {
		_, present, err := options.Option([]byte(absent), "null")
		if present || err != nil {
			t.Errorf("%s gives %v, %v", absent, present, err)
		}
	}
	_, _, err := options.Option([]byte(`{"a":1,"a":2}`), "a")
	wantRefusal(t, err, "input.a", "twice")
}

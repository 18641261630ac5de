package reference_test

import (
	"net/http"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestTheDocumentAllowsTheInputThatTheServerTakes(t *testing.T) {
	t.Parallel()
	queues := map[string]config.Queue{
		"default": {},
		"defs": {Schema: compile(t, `{"$ref":"#/$defs/all","$defs":{"a/b c":{"type":"integer"},"all":{"additionalProperties":false,"required":["n"],
			"properties":{"n":{"$ref":"#/$defs/a~1b%20c"},"more":{"$ref":"#"},"$ref":{"const":{"$ref":"#/nowhere"}}}}}}`)},
		"ids": {Schema: compile(t, `{"$id":"https://example.com/root.json","properties":{"a":{"$ref":"inner.json"},"b":{"$ref":"#flag"}},"$defs":{
			"n":{"$anchor":"flag","type":"boolean"},
			"inner":{"$id":"inner.json","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"number"}}}}}`)},
		"draft4": {Schema: compile(t, `{"$schema":"http://json-schema.org/draft-04/schema#","dependencies":{"n":["pair"]},"properties":{
			"n":{"minimum":0,"exclusiveMinimum":true},"pair":{"items":[{"$ref":"#/definitions/word"}],"additionalItems":false}},
			"definitions":{"word":{"type":"string"}}}`)},
		"later":  {Schema: compile(t, `{"required":["word"],"properties":{"word":{"$ref":"#/$defs/all"},"n":{"maximum":5}},"$defs":{"all":{"type":"string"}}}`)},
		"filled": {Schema: compile(t, `{"required":["n","word"],"properties":{"n":{"default":1}}}`)},
		"both":   {Steps: []string{"defs", "later"}},
		"open":   {Steps: []string{"default", "later"}},
	}
	acme := servertest.Start(t, withQueues(queues)).Account("acme", `{}`)
	doc := fetch(t, acme)
	for _, c := range []struct {
		queue, input string
		taken        bool
	}{
		{"default", `[1]`, true},
		{"unknown", `{}`, false},
		{"defs", `{"n":1,"more":{"n":2}}`, true},
		{"defs", `{"n":1,"more":{"n":"2"}}`, false},
		{"defs", `{"n":1,"$ref":{"$ref":"#/nowhere"}}`, true},
		{"defs", `{}`, false},
		{"filled", `{"word":"a"}`, true},
		{"filled", `{"n":2}`, false},
		{"ids", `{"a":[1.5],"b":true}`, true},
		{"ids", `{"a":[true]}`, false},
		{"ids", `{"b":1}`, false},
		{"draft4", `{"n":1,"pair":["a"]}`, true},
		{"draft4", `{"n":0,"pair":["a"]}`, false},
		{"draft4", `{"n":1}`, false},
		{"draft4", `{"pair":[1]}`, false},
		{"draft4", `{"pair":["a","b"]}`, false},
		{"both", `{"n":1}`, true},
		{"both", `{"n":1,"word":"a","more":{"n":9}}`, true},
		{"both", `{"n":1,"word":2}`, false},
		{"both", `{"n":6}`, false},
		{"both", `{"word":"a"}`, false},
		{"both", `{"n":1,"other":1}`, false},
		{"open", `{"other":1}`, true},
		{"open", `{"word":1}`, false},
	} {
		body := `{"queue":"` + c.queue + `","input":` + c.input + `}`
		taken := acme.Do("POST /v1/jobs", body).Status == http.StatusAccepted
		err := doc.check(body, "paths", "/v1/jobs", "post", "requestBody", "content", "application/json")
		if taken != c.taken || (err == nil) != c.taken {
			t.Errorf("%s: taken by the server: %v, want %v; the document says: %v", body, taken, c.taken, err)
		}
	}
}

func TestTheFormOfASubmitHasItsQueuesFiles(t *testing.T) {
	t.Parallel()
	_, acme := start(t)
	doc := fetch(t, acme)
	for files, allowed := range map[string]bool{`["a"]`: true, `["a","b","c"]`: true, `[]`: false, `["a","b","c","d"]`: false} {
		err := doc.check(`{"queue":"read","file":`+files+`}`, "paths", "/v1/jobs", "post", "requestBody", "content", "multipart/form-data")
		if (err == nil) != allowed {
			t.Errorf("of the files %s the document says: %v", files, err)
		}
	}
}

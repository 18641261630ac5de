package native_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

type openAPI struct {
	Version    string                          `json:"openapi"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas map[string]struct{} `json:"schemas"`
	} `json:"components"`
}

type operation struct {
	ID         string              `json:"operationId"`
	Responses  map[string]struct{} `json:"responses"`
	Parameters []struct {
		Name string `json:"name"`
		In   string `json:"in"`
	} `json:"parameters"`
}

func TestTheOpenAPIDocumentHoldsTogether(t *testing.T) {
	t.Parallel()
	answer := servertest.Start(t).As("").Do("GET /openapi.json", "")
	doc := servertest.Decode[openAPI](answer)
	if doc.Version != "3.1.0" || len(doc.Paths) == 0 {
		t.Fatalf("version %q with %d paths", doc.Version, len(doc.Paths))
	}
	for _, ref := range regexp.MustCompile(`"\$ref": "#/components/schemas/(\w+)"`).FindAllStringSubmatch(string(answer.Body), -1) {
		if _, ok := doc.Components.Schemas[ref[1]]; !ok {
			t.Errorf("no schema %s", ref[1])
		}
	}
	seen := map[string]bool{"": true}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			undeclared := path
			for _, p := range op.Parameters {
				if p.In == "path" {
					undeclared = strings.Replace(undeclared, "{"+p.Name+"}", "", 1)
				}
			}
			if seen[op.ID] || len(op.Responses) == 0 || strings.Contains(undeclared, "{") {
				t.Errorf("%s %s lacks an id of its own, an answer or a parameter: %+v", method, path, op)
			}
			seen[op.ID] = true
		}
	}
}

func TestTheDocsPageShowsEveryOperationAndFetchesNothing(t *testing.T) {
	t.Parallel()
	anyone := servertest.Start(t).As("")
	page := string(anyone.Do("GET /docs", "").Want(200).Body)
	for _, methods := range servertest.Decode[openAPI](anyone.Do("GET /openapi.json", "")).Paths {
		for _, op := range methods {
			if !strings.Contains(page, `id="`+op.ID+`"`) {
				t.Errorf("the page lacks %s", op.ID)
			}
		}
	}
	for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(page, `id="`+link[1]+`"`) {
			t.Errorf("the link to %s leads nowhere", link[1])
		}
	}
	if fetch := regexp.MustCompile(`<script|src=|url\(|@import|href="(https?:)?//`).FindString(page); fetch != "" {
		t.Errorf("the page has %q", fetch)
	}
}

package reference_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const markup = "<b id=injected>text</b>"

// start runs a server on which acme may use "pages" and "read", and not "private".
func start(t *testing.T, options ...servertest.Option) (s *servertest.Server, acme servertest.Caller) {
	queues := withQueues(map[string]config.Queue{
		"pages": {
			Description: markup, Accepts: []string{"application/pdf"}, MinFiles: 1, MaxFiles: new(3),
			Schema: compile(t, `{"properties":{"dpi":{"$ref":"#/$defs/dpi"},"parts":{"items":{"$ref":"#"}},"box":{"$ref":"#/$defs/box"}},
				"$defs":{"dpi":{"type":"integer","minimum":36,"default":100,"description":"`+markup+`"},"box":{"properties":{"left":{}}}}}`),
		},
		"read":    {Steps: []string{"pages", "default"}},
		"private": {Schema: compile(t, `{"properties":{"hush":{}}}`)},
	})
	s = servertest.Start(t, append(options, queues)...)
	s.Do("PUT /v1/event-types/invoice:paid", `{"description":"`+markup+`","schema":{"properties":{"total":{"type":"number"}}},"example":{"note":"`+markup+`"}}`).Want(200)
	return s, s.Account("acme", `{"queues":["pages","read"]}`)
}

func TestTheOpenAPIDocumentHoldsTogether(t *testing.T) {
	t.Parallel()
	s, acme := start(t)
	for _, caller := range []servertest.Caller{s.As(""), acme, s.Caller} {
		doc := fetch(t, caller)
		if doc.Version != "3.1.0" || len(doc.Paths) == 0 || len(doc.Webhooks) == 0 {
			t.Fatalf("version %q with %d paths and %d webhooks", doc.Version, len(doc.Paths), len(doc.Webhooks))
		}
		for _, ref := range regexp.MustCompile(`"\$ref": "(.*)"`).FindAllStringSubmatch(doc.text, -1) {
			if _, ok := doc.Components.Schemas[strings.TrimPrefix(ref[1], "#/components/schemas/")]; !ok {
				t.Errorf("no schema %s", ref[1])
			}
		}
		seen := map[string]bool{"": true}
		for path, op := range doc.operations() {
			undeclared := path
			for _, p := range op.Parameters {
				if p.In == "path" {
					undeclared = strings.Replace(undeclared, "{"+p.Name+"}", "", 1)
				}
			}
			if seen[op.ID] || len(op.Responses) == 0 || strings.Contains(undeclared, "{") {
				t.Errorf("%s lacks an id of its own, an answer or a parameter: %+v", path, op)
			}
			seen[op.ID] = true
		}
	}
}

func TestTheDocsPageShowsEveryOperationAndFetchesNothing(t *testing.T) {
	t.Parallel()
	s, acme := start(t)
	for _, caller := range []servertest.Caller{s.As(""), acme} {
		page := string(caller.Do("GET /docs", "").Want(200).Body)
		for _, op := range fetch(t, caller).operations() {
			if !strings.Contains(page, `id="`+op.ID+`"`) {
				t.Errorf("the page lacks %s", op.ID)
			}
		}
		for _, link := range regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1) {
			if !strings.Contains(page, `id="`+link[1]+`"`) {
				t.Errorf("the link to %s leads nowhere", link[1])
			}
		}
		if found := regexp.MustCompile(`<script|src=|url\(|@import|href="(https?:)?//|<b id=injected`).FindString(page); found != "" {
			t.Errorf("the page has %q", found)
		}
	}
	page := string(acme.Do("GET /docs", "").Body)
	for _, want := range []string{"Files: 1 to 3, of type application/pdf. Steps: pages, default.", "at least 36", "Default: <code>100", "data.caseId", "webhook-signature", "Upload-Length"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestEachCallerSeesOnlyItsOwnQueues(t *testing.T) {
	t.Parallel()
	s, acme := start(t)
	worker := s.As(servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"role":"worker"}`)).Key)
	words := []string{"NewJob.pages", "dpi", "NewJob.private", "hush", "invoice:paid"}
	for _, c := range []struct {
		who    string
		caller servertest.Caller
		query  string
		sees   string
		cache  string
	}{
		{"the customer", acme, "", "NewJob.pages dpi invoice:paid", "private, no-store"},
		{"no key", s.As(""), "?account=acme", "", "private, no-cache"},
		{"the operator", s.Caller, "", "NewJob.pages dpi NewJob.private hush invoice:paid", "private, no-store"},
		{"the operator as the customer", s.Caller, "?account=acme", "NewJob.pages dpi invoice:paid", "private, no-store"},
		{"a worker", worker, "", "NewJob.pages dpi NewJob.private hush", "private, no-store"},
	} {
		for _, route := range []string{"GET /docs", "GET /openapi.json"} {
			answer := c.caller.Do(route+c.query, "").Want(200)
			seen := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.Contains(string(answer.Body), word) })
			if strings.Join(seen, " ") != c.sees || answer.Header.Get("Cache-Control") != c.cache {
				t.Errorf("at %s, %s sees %q under %q", route, c.who, seen, answer.Header.Get("Cache-Control"))
			}
		}
	}
	s.Account("other", `{}`)
	token := servertest.Decode[wire.JobToken](acme.Do("POST /v1/job-tokens", `{"queue":"pages"}`)).Token
	for _, route := range []string{"GET /docs", "GET /openapi.json"} {
		s.As("rb_account_wrong").Do(route, "").WantProblem(401)
		s.As(token).Do(route, "").WantProblem(403)
		acme.Do(route+"?account=other", "").WantProblem(404)
		worker.Do(route+"?account=other", "").WantProblem(403)
		s.Do(route+"?account=nobody", "").WantProblem(404)
	}
	if page := string(s.As("").Do("GET /docs", "").Body); !strings.Contains(page, `href="dashboard/docs"`) {
		t.Error("the page does not say how to see the queues")
	}
}

func TestTheDocumentSaysWhichRoutesTakeATokenOrALink(t *testing.T) {
	t.Parallel()
	paths := fetch(t, servertest.Start(t).As("")).Paths
	for route, want := range map[string]string{
		"post /v1/jobs": "key keyHeader jobToken", "get /v1/jobs": "key keyHeader", "head /v1/uploads/{id}": "key keyHeader jobToken", "get /v1/links/{link}": "",
	} {
		method, path, _ := strings.Cut(route, " ")
		var schemes []string
		for _, requirement := range paths[path][method].Security {
			schemes = slices.AppendSeq(schemes, maps.Keys(requirement))
		}
		if paths[path][method].ID == "" || strings.Join(schemes, " ") != want {
			t.Errorf("%s takes %q", route, schemes)
		}
	}
}

func TestWithNoKeyTheNamedSchemasAreTheAPIsOwn(t *testing.T) {
	t.Parallel()
	s, _ := start(t)
	for name := range fetch(t, s.As("")).Components.Schemas {
		if regexp.MustCompile(`\.|Case|Analysis|Uploaded|TooLarge`).MatchString(name) {
			t.Errorf("there is a schema %s", name)
		}
	}
}

func TestTheReferenceCarriesTheOperatorsName(t *testing.T) {
	t.Parallel()
	s, acme := start(t, func(s *servertest.Server) { s.Config.Portal.Name = "Paperwork" })
	for _, caller := range []servertest.Caller{s.As(""), acme} {
		for _, route := range []string{"GET /docs", "GET /openapi.json"} {
			text := string(caller.Do(route, "").Want(200).Body)
			if !strings.Contains(text, "Paperwork runs jobs") || strings.Contains(text, "Ringback") {
				t.Errorf("%s lacks the operator's name, or has another", route)
			}
		}
	}
}

func TestAReferenceCountsAgainstTheAccountsRate(t *testing.T) {
	t.Parallel()
	_, acme := start(t, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 2 })
	acme.Do("GET /openapi.json", "").Want(200)
	acme.Do("GET /openapi.json", "").WantProblem(429, "--max-account-rate")
}

func TestALargeCatalogueIsCutShort(t *testing.T) {
	t.Parallel()
	s, acme := start(t)
	for i := range 4 {
		s.Do(fmt.Sprint("PUT /v1/event-types/large.", i), `{"schema":{"description":"`+strings.Repeat("x", 300<<10)+`"}}`).Want(200)
	}
	doc := fetch(t, acme)
	if len(doc.text) > 1<<20 || doc.Webhooks["large.0"] == nil || !strings.Contains(doc.text, "too large to show whole") {
		t.Errorf("the document has %d bytes, and lacks a type or does not say that it is cut", len(doc.text))
	}
}

func TestTheDocumentAllowsNullOnlyWhereItClearsAField(t *testing.T) {
	t.Parallel()
	acme := servertest.Start(t).Account("acme", `{}`)
	doc := fetch(t, acme)
	cleared := `{"headers":null,"oauth2":null,"types":null,"rate_limit":null}`
	err := doc.check(cleared, "paths", "/v1/endpoints/{id}", "patch", "requestBody", "content", "application/json")
	if err != nil {
		t.Errorf("the document refuses %s: %v", cleared, err)
	}
	job := string(acme.Do("POST /v1/jobs", `{}`).Body)
	for _, field := range []string{"outputs", "percent"} {
		withNull := `{"` + field + `":null,` + job[1:]
		place := []string{"paths", "/v1/jobs/{id}", "get", "responses", "200", "content", "application/json"}
		if doc.check(job, place...) != nil || doc.check(withNull, place...) == nil {
			t.Errorf("the document should allow %s, and not with a null %s", job, field)
		}
	}
}

package event_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/wire"
)

const amountSchema = `"schema":{"type":"object","required":["amount"],"properties":{"amount":{"type":"integer"}}}`

func TestASchemaIsCheckedAtPublishUntilItIsRemoved(t *testing.T) {
	f := hooktest.Start(t)
	const path = "/v1/event-types/invoice.paid"
	bad := hooktest.EventJSON("invoice.paid", `{"amount":"ten"}`)
	f.Do("POST /v1/events", bad).Want(http.StatusAccepted)
	f.Do("PUT "+path, hooktest.Object(`"description":"Paid in full."`, amountSchema)).Want(http.StatusOK)
	f.Do("POST /v1/events", bad).WantProblem(422, "data", "/amount")
	f.Do("POST /v1/events/batch", hooktest.BatchJSON(hooktest.EventJSON("other", `{}`), bad)).WantProblem(422, "events[1].data")
	f.Publish("invoice.paid", `{"amount":10}`)
	hooktest.Equal(t, "events", len(f.Events("")), 2)
	hooktest.Contains(t, "the catalogue", string(f.Acme.Do("GET /v1/event-types", "").Body), "Paid in full.")
	hooktest.Equal(t, "name", hooktest.Get[wire.EventType](f, path).Name, "invoice.paid")

	f.Acme.Do("PUT "+path, `{}`).WantProblem(403)
	f.Acme.Do("DELETE "+path, "").WantProblem(403)
	f.Do("DELETE "+path, "").Want(http.StatusNoContent)
	f.Do("GET "+path, "").WantProblem(404)
	f.Do("POST /v1/events", bad).Want(http.StatusAccepted)
}

func TestABadCatalogueEntryIsRefused(t *testing.T) {
	f := hooktest.Start(t)
	file := filepath.Join(t.TempDir(), "schema.json")
	hooktest.WriteFile(t, file, `{}`)
	for entry, name := range map[string]string{
		`"schema":{"type":"whole"}`: "schema",
		`"schema":` + hooktest.Object(hooktest.Field("$ref", f.Receiver.URL)):                   "schema",
		`"schema":` + hooktest.Object(hooktest.Field("$ref", "file://"+filepath.ToSlash(file))): "schema",
		amountSchema + `,"example":{}`: "example",
	} {
		f.Do("PUT /v1/event-types/a", hooktest.Object(entry)).WantProblem(422, name)
	}
	f.Do("PUT /v1/event-types/two%20words", `{}`).WantProblem(422, "name")
	hooktest.Equal(t, "entries", len(hooktest.Get[wire.List[wire.EventType]](f, "/v1/event-types").Data), 0)
	hooktest.Equal(t, "requests for a $ref", len(f.Receiver.All()), 0)
}

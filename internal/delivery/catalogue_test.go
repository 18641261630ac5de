package delivery_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

const amountSchema = `"schema":{"type":"object","required":["amount"],"properties":{"amount":{"type":"integer"}}}`

func TestASchemaIsCheckedAtPublishUntilItIsRemoved(t *testing.T) {
	f := start(t)
	const path = "/v1/event-types/invoice.paid"
	bad := event("invoice.paid", `{"amount":"ten"}`)
	f.Do("POST /v1/events", bad).Want(http.StatusAccepted)
	f.Do("PUT "+path, object(`"description":"Paid in full."`, amountSchema)).Want(http.StatusOK)
	f.Do("POST /v1/events", bad).WantProblem(422, "data", "/amount")
	f.Do("POST /v1/events/batch", batch(event("other", `{}`), bad)).WantProblem(422, "events[1].data")
	f.publish("invoice.paid", `{"amount":10}`)
	equal(t, "events", len(f.events("")), 2)
	contains(t, "the catalogue", string(f.acme.Do("GET /v1/event-types", "").Body), "Paid in full.")
	equal(t, "name", get[wire.EventType](f, path).Name, "invoice.paid")

	f.acme.Do("PUT "+path, `{}`).WantProblem(403)
	f.acme.Do("DELETE "+path, "").WantProblem(403)
	f.Do("DELETE "+path, "").Want(http.StatusNoContent)
	f.Do("GET "+path, "").WantProblem(404)
	f.Do("POST /v1/events", bad).Want(http.StatusAccepted)
}

func TestABadCatalogueEntryIsRefused(t *testing.T) {
	f := start(t)
	file := filepath.Join(t.TempDir(), "schema.json")
	writeFile(t, file, `{}`)
	for entry, name := range map[string]string{
		`"schema":{"type":"whole"}`:                                           "schema",
		`"schema":` + object(field("$ref", f.receiver.URL)):                   "schema",
		`"schema":` + object(field("$ref", "file://"+filepath.ToSlash(file))): "schema",
		amountSchema + `,"example":{}`:                                        "example",
	} {
		f.Do("PUT /v1/event-types/a", object(entry)).WantProblem(422, name)
	}
	f.Do("PUT /v1/event-types/two%20words", `{}`).WantProblem(422, "name")
	equal(t, "entries", len(get[wire.List[wire.EventType]](f, "/v1/event-types").Data), 0)
	equal(t, "requests for a $ref", len(f.receiver.All()), 0)
}

package native

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/wire"
)

const overview = "Ringback runs jobs and sends signed webhooks. Send a key as `Authorization: Bearer KEY` or `X-API-Key: KEY`. " +
	"An admin key does everything and names the customer in an `account` field or parameter; an account key reaches its own account; " +
	"a worker key only claims jobs. Errors are `application/problem+json`. Times are RFC 3339 in UTC. " +
	"Lists are newest first: pass `next` as `after` for the following page."

const jsonType = "application/json"

var pathParam = regexp.MustCompile(`\{(\w+)\}`)

// document describes the declared routes in OpenAPI 3.1.
func (a *api) document() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.Time](), reflect.TypeFor[timeSchema]())
	for _, change := range []reflect.Type{reflect.TypeFor[wire.AccountChange](), reflect.TypeFor[wire.EndpointChange]()} {
		for f := range change.Fields() { // a wire.Field is described as its value
			value := f.Type.Field(0).Type
			if value.Kind() != reflect.Pointer {
				value = reflect.PointerTo(value)
			}
			schemas.RegisterTypeAlias(f.Type, value)
		}
	}
	doc := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Ringback", Version: "1", Description: overview, License: &huma.License{Name: "MIT", Identifier: "MIT"}},
		Servers: []*huma.Server{{URL: cmp.Or(a.PublicURL, "/")}},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"key":       {Type: "http", Scheme: "bearer", Description: "An admin, account or worker key."},
			"keyHeader": {Type: "apiKey", In: "header", Name: "X-API-Key", Description: "The same key, in another header."},
			"lease":     {Type: "http", Scheme: "bearer", Description: "The lease of a claim."},
		}},
	}
	for _, r := range a.routes {
		doc.AddOperation(r.operation(schemas))
	}
	for _, s := range schemas.Map() {
		s.AdditionalProperties = nil // later releases add fields to answers
	}
	return doc
}

type timeSchema string

func (timeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time"}
}

func (r route) operation(schemas huma.Registry) *huma.Operation {
	media := func(t reflect.Type) *huma.MediaType { return &huma.MediaType{Schema: schemas.Schema(t, true, "")} }
	binary := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	files := &huma.Schema{Type: huma.TypeArray, Items: binary.Schema}
	answer := &huma.Response{Description: http.StatusText(r.status), Content: map[string]*huma.MediaType{}}
	problem := map[string]*huma.MediaType{httpio.ProblemType: media(reflect.TypeFor[wire.Problem]())}
	op := &huma.Operation{
		Method: r.method, Path: r.path, OperationID: r.id, Summary: r.summary, Tags: []string{r.section}, Parameters: r.parameters(schemas),
		Security: [...][]map[string][]string{byKey: {{"key": {}}, {"keyHeader": {}}}, byKeyOrToken: {{"key": {}}, {"keyHeader": {}}}, byLease: {{"lease": {}}}, byAnyone: {{}}}[r.access],
		Responses: map[string]*huma.Response{
			strconv.Itoa(r.status): answer,
			"4XX":                  {Description: "The request is refused, and nothing has changed.", Content: problem},
			"5XX":                  {Description: "The server has failed. After 503 or 507, try again.", Content: problem},
		},
	}
	if r.answer != nil {
		answer.Content[jsonType] = media(r.answer)
	}
	if r.gives != "" {
		answer.Content[r.gives] = binary
	}
	switch {
	case r.body != nil:
		op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{jsonType: media(r.body)}}
		op.RequestBody.Required = len(schemas.Schema(r.body, false, "").Required) > 0
		if r.sends == formData {
			form := &huma.Schema{Type: huma.TypeObject, Properties: maps.Clone(schemas.Schema(r.body, false, "").Properties)}
			form.Properties["file"] = &huma.Schema{OneOf: []*huma.Schema{binary.Schema, files}}
			asJSON := map[string]*huma.Encoding{"input": {ContentType: jsonType}, "metadata": {ContentType: jsonType}}
			op.RequestBody.Content[formData] = &huma.MediaType{Schema: form, Encoding: asJSON}
			op.RequestBody.Content[anyFile] = binary
		}
	case r.sends == formData:
		form := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": files}}
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{formData: {Schema: form}}}
	case r.sends != "":
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{r.sends: binary}}
	}
	return op
}

func (r route) parameters(schemas huma.Registry) (params []*huma.Param) {
	text := &huma.Schema{Type: huma.TypeString}
	for _, m := range pathParam.FindAllStringSubmatch(r.path, -1) {
		params = append(params, &huma.Param{Name: m[1], In: "path", Required: true, Schema: text})
	}
	if r.query != nil {
		fields := huma.SchemaFromType(schemas, r.query).Properties
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			params = append(params, &huma.Param{Name: name, In: "query", Description: fields[name].Description, Schema: fields[name]})
		}
	}
	if r.waits {
		params = append(params, &huma.Param{Name: "Prefer", In: "header", Schema: text, Description: "wait=N delays the answer for up to N seconds, 60 at most."})
	}
	if r.once {
		params = append(params, &huma.Param{Name: idempotency.Header, In: "header", Schema: text, Description: "The same key gives the first answer again for 24 hours."})
	}
	return params
}

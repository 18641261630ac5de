package reference

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/wire"
)

var securitySchemes = map[string]securityScheme{
	"key":       {Type: "http", Scheme: "bearer", Description: "An admin, account or worker key."},
	"keyHeader": {Type: "apiKey", In: "header", Name: "X-API-Key", Description: "The same key, in another header."},
	"jobToken":  {Type: "http", Scheme: "bearer", Description: "A job token, which reaches only the jobs and uploads that it has made."},
	"lease":     {Type: "http", Scheme: "bearer", Description: "The lease of a claim."},
}

var requirements = map[Access][]requirement{
	ByKey:        {{"key": {}}, {"keyHeader": {}}},
	ByKeyOrToken: {{"key": {}}, {"keyHeader": {}}, {"jobToken": {}}},
	ByLease:      {{"lease": {}}},
	ByLink:       {{}},
	ByAnyone:     {{}},
}

func (r Route) operation(section string, types goTypes, problem *schema) operation {
	return operation{
		Route: r, ID: r.ID, Summary: r.Summary, Tags: []string{section}, Security: requirements[r.Access],
		Parameters: r.parameters(types), Body: r.requestBody(types), Responses: r.responses(types, problem),
	}
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (r Route) parameters(types goTypes) []parameter {
	var all []parameter
	for _, m := range pathParameter.FindAllStringSubmatch(r.Path, -1) {
		all = append(all, parameter{Name: m[1], In: "path", Required: true, Schema: anyText})
	}
	if r.Query != nil {
		for _, field := range types.fieldsOf(r.Query) {
			all = append(all, parameter{Name: field.Name, In: "query", Description: field.Value.Get("description").Text(), Schema: field.Value})
		}
	}
	for _, h := range r.Headers {
		all = append(all, parameter{Name: h.Name, In: "header", Description: h.Description, Required: !h.Optional, Schema: anyText})
	}
	if r.Waits {
		all = append(all, parameter{Name: "Prefer", In: "header", Schema: anyText, Description: "wait=N delays the answer for up to N seconds, 60 at most."})
	}
	if r.Once {
		all = append(all, parameter{Name: idempotency.Header, In: "header", Schema: anyText, Description: "The same key gives the first answer again for 24 hours."})
	}
	return all
}

func (r Route) requestBody(types goTypes) *requestBody {
	body := &requestBody{Required: true, Content: content{}}
	if r.Body != nil {
		fields := types.of(r.Body)
		body.Content[jsonType] = media{Schema: fields}
		body.Required = r.Form != nil || types.set.Flatten(fields).Get("required") != nil
	}
	switch {
	case r.Form != nil:
		body.Content[FormData] = media{Schema: types.of(r.Form)}
	case r.submitsJob():
		fields := append(types.fieldsOf(r.Body), member("file", combine("oneOf", oneFile, fileList)))
		asJSON := map[string]encoding{"input": {jsonType}, "metadata": {jsonType}}
		body.Content[FormData] = media{Schema: object(fields...), Encoding: asJSON}
		body.Content[AnyFile] = media{Schema: oneFile}
	case r.Sends == FormData:
		body.Content[FormData] = media{Schema: object(member("file", fileList))}
	case r.Sends != "":
		body.Content[r.Sends] = media{Schema: oneFile}
	case r.Body == nil:
		return nil
	}
	return body
}

func (r Route) submitsJob() bool { return r.Body == reflect.TypeFor[wire.NewJob]() }

func (r Route) responses(types goTypes, problem *schema) map[string]response {
	answer := content{}
	if r.Answer != nil {
		answer[jsonType] = media{Schema: types.of(r.Answer)}
	}
	if r.Gives != "" {
		answer[r.Gives] = media{Schema: oneFile}
	}
	headers := map[string]header{}
	for _, h := range r.AnswerHeaders {
		headers[h.Name] = header{h.Description, anyText}
	}
	refusal := content{httpio.ProblemType: {Schema: problem}}
	all := map[string]response{
		r.status(): {Description: http.StatusText(r.Status), Headers: headers, Content: answer},
		"4XX":      {Description: "The request is refused, and nothing has changed.", Content: refusal},
		"5XX":      {Description: "The server has failed. After 503 or 507, try again.", Content: refusal},
	}
	if r.TooLarge != nil {
		all["413"] = response{Description: "The request is past a limit.", Content: content{httpio.ProblemType: {Schema: types.of(r.TooLarge)}}}
	}
	return all
}

func (r Route) status() string { return strconv.Itoa(r.Status) }

package httpio

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// Strict refuses a field that the route does not have, since a misspelt one would be dropped unseen.
var Strict = json.JoinOptions(wire.Options, json.RejectUnknownMembers(true))

// ReadJSON decodes the body, whatever its Content-Type says. An empty body has no fields.
func ReadJSON[T any](c *Call, v *T, limit Limit, options json.Options) error {
	return c.ReadBody(limit, func(body []byte) error { return decode(textfile.Decode(body), v, options) })
}

// RequireJSON is [ReadJSON] for a route that can do nothing without a body.
func RequireJSON[T any](c *Call, v *T, limit Limit, options json.Options) error {
	return c.ReadBody(limit, func(body []byte) error {
		text := textfile.Decode(body)
		if len(bytes.TrimSpace(text)) == 0 {
			return problem.Invalid(problem.BodyField, "is empty; send a JSON object")
		}
		return decode(text, v, options)
	})
}

func decode[T any](text []byte, v *T, options json.Options) error {
	switch string(bytes.TrimSpace(text)) {
	case "":
		return nil
	case "null": // the decoder would take it for an object with no fields
		return problem.Invalid(problem.BodyField, "must be an object")
	}
	return problem.ExplainJSON(json.Unmarshal(text, v, options), text)
}

// CountItems returns an option that has check see the number of each T in an array, before
// it is decoded. A few bytes of JSON make a large struct, so it is too late to count afterwards.
func CountItems[T any](check func(n int) error) json.Options {
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, _ *T) error {
		_, before := dec.StackIndex(dec.StackDepth())
		return cmp.Or(check(int(before)+1), errors.ErrUnsupported) // which means: go on as usual
	}))
}

var fromQuery = json.JoinOptions(Strict, json.StringifyNumbers(true))

// ReadQuery decodes the query's parameters as if they were the fields of a JSON body.
func ReadQuery[T any](c *Call, v *T) error {
	params, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return problem.Malformed("the query cannot be read: %v", err)
	}
	fields := map[string]string{}
	for name, values := range params {
		if len(values) > 1 {
			return problem.Invalid(strings.ToValidUTF8(name, "?"), "given more than once")
		}
		if value := strings.TrimSpace(values[0]); value != "" {
			fields[name] = value
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return problem.Malformed("the query is not UTF-8 text")
	}
	return problem.ExplainJSON(json.Unmarshal(text, v, fromQuery), text)
}

// WriteJSON answers with v.
func WriteJSON[T any](c *Call, status int, v T) error {
	return WriteAs(c, "application/json", status, v)
}

// WriteAs answers with v as JSON, under another media type.
func WriteAs[T any](c *Call, mediaType string, status int, v T) error {
	// Marshal returns a copy of the exact size, so a slow client keeps no more than its answer in memory.
	content, err := json.Marshal(&v, wire.Options)
	if err != nil {
		return err
	}
	content = append(content, '\n')
	if err := c.KeepAnswer(len(content)); err != nil {
		return err
	}
	c.Write(mediaType, status, content)
	return nil
}

// Write answers with content. A client that has gone is no error of the server's.
func (c *Call) Write(mediaType string, status int, content []byte) {
	c.EndTurn()
	header := c.W.Header()
	header["Content-Type"] = []string{mediaType}
	// net/http measures a short answer itself, for less, but a refusal may be flushed before the handler ends.
	if len(content) > 1<<10 || status >= http.StatusBadRequest {
		header["Content-Length"] = []string{strconv.Itoa(len(content))}
	}
	c.W.WriteHeader(status)
	_, _ = c.W.Write(content)
}

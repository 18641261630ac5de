package client

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

// request describes a call, so that it can be sent more than once.
type request struct {
	method string
	path   string
	query  url.Values
	header http.Header
	body   *body
	// repeatable says that the server may get it twice without harm.
	repeatable bool
	// uploads says that the body has files, which take as long as they take.
	uploads bool
	// held is how long the server was asked to hold its answer.
	held time.Duration
	// err is the first mistake made in building it.
	err error
}

// CallOption changes one call.
type CallOption func(*request)

// IdempotencyKey replaces the call's random key, so that a repeat by your own
// code, within 24 hours, gets the first answer again.
func IdempotencyKey(key string) CallOption {
	return func(r *request) { r.header.Set("Idempotency-Key", key) }
}

// Wait lets the server hold its answer for up to d, a minute at most: until the
// job is final, or until the feed has an event.
func Wait(d time.Duration) CallOption {
	return func(r *request) {
		if d > 0 {
			r.held = d
			r.header.Set("Prefer", fmt.Sprintf("wait=%.0f", math.Ceil(d.Seconds())))
		}
	}
}

// From starts a download at a byte offset, to resume one that broke.
func From(offset int64) CallOption {
	return func(r *request) {
		if offset > 0 {
			r.header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
	}
}

// newRequest puts each of ids in the place of a {} in route.
func newRequest(method, route string, ids ...string) *request {
	r := &request{method: method, path: route, header: http.Header{}, repeatable: method != http.MethodPost}
	for _, id := range ids {
		// These would address another route.
		if id == "" || id == "." || id == ".." {
			r.err = fmt.Errorf("%s %s: %q is not an id", method, route, id)
		}
		r.path = strings.Replace(r.path, "{}", url.PathEscape(id), 1)
	}
	return r
}

func get(route string, ids ...string) *request  { return newRequest(http.MethodGet, route, ids...) }
func put(route string, ids ...string) *request  { return newRequest(http.MethodPut, route, ids...) }
func post(route string, ids ...string) *request { return newRequest(http.MethodPost, route, ids...) }
func del(route string, ids ...string) *request  { return newRequest(http.MethodDelete, route, ids...) }

// create is a POST that its idempotency key makes safe to repeat.
func create(route string, ids ...string) *request {
	return post(route, ids...).with(IdempotencyKey(rand.Text())).idempotent()
}

func (r *request) idempotent() *request {
	r.repeatable = true
	return r
}

func (r *request) with(opts ...CallOption) *request {
	for _, opt := range opts {
		opt(r)
	}
	return r
}

func (r *request) bearer(token string) *request {
	r.header.Set("Authorization", "Bearer "+token)
	return r
}

func (r *request) json(v any) *request {
	r.header.Set("Content-Type", "application/json")
	r.body = newBody(bytes.NewReader(r.encode(v)))
	return r
}

// filter sends the members of v as query parameters.
func (r *request) filter(v any) *request {
	r.query = url.Values{}
	for name, value := range r.members(v) {
		r.query.Set(name, plain(value))
	}
	return r
}

func (r *request) encode(v any) []byte {
	data, err := json.Marshal(v, wire.Options)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s %s: %w", r.method, r.path, err)
	}
	return data
}

// members returns v by its JSON names, so that the wire types' tags are the one list of them.
func (r *request) members(v any) map[string]jsontext.Value {
	var members map[string]jsontext.Value
	err := json.Unmarshal(r.encode(v), &members, wire.Options)
	if err != nil && r.err == nil {
		r.err = err
	}
	return members
}

// plain returns a string without its quotes, and any other value as JSON.
func plain(v jsontext.Value) string {
	text, err := jsontext.AppendUnquote(nil, v)
	if err == nil {
		return string(text)
	}
	return string(v)
}

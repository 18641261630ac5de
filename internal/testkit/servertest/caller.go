package servertest

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Caller makes plain HTTP requests with one key, as curl would.
type Caller struct {
	Key string
	t   testing.TB
	url *string
}

// URL is the server's.
func (c Caller) URL() string { return *c.url }

// As returns a caller with another key, or a lease.
func (c Caller) As(key string) Caller {
	c.Key = key
	return c
}

// Client returns the Go client with the caller's key.
func (c Caller) Client() *client.Client {
	c.t.Helper()
	typed, err := client.New(c.URL(), c.Key, client.WithHTTPClient(httpClient))
	if err != nil {
		c.t.Fatal(err)
	}
	return typed
}

// Account puts an account with the given JSON fields, and returns a caller with a new key of it.
func (c Caller) Account(id, fields string) Caller {
	c.t.Helper()
	c.Do("PUT /v1/accounts/"+id, fields).Want(http.StatusOK)
	return c.As(Decode[wire.Key](c.Do("POST /v1/keys", `{"account":"`+id+`"}`)).Key)
}

// Answer is a response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	t      testing.TB
	route  string
}

// Do sends a request such as "POST /v1/events". headers are pairs of name and value.
func (c Caller) Do(route, body string, headers ...string) Answer {
	c.t.Helper()
	return c.Send(route, strings.NewReader(body), headers...)
}

// Send is [Caller.Do] with a body to stream.
func (c Caller) Send(route string, body io.Reader, headers ...string) Answer {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.URL()+path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		c.t.Fatalf("%s: %v", route, err)
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		c.t.Fatalf("%s: %v", route, err)
	}
	return Answer{resp.StatusCode, resp.Header, content, c.t, route}
}

// Want fails the test unless the answer has this status.
func (a Answer) Want(status int) Answer {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("%s answered %d, want %d: %.500s", a.route, a.Status, status, a.Body)
	}
	return a
}

// WantProblem fails the test unless the answer is problem+json with this status, and its detail has each of the words.
func (a Answer) WantProblem(status int, words ...string) {
	a.t.Helper()
	var p wire.Problem
	a.Want(status)
	if a.Header.Get("Content-Type") != "application/problem+json" || json.Unmarshal(a.Body, &p) != nil {
		a.t.Fatalf("%s answered no problem+json: %.500s", a.route, a.Body)
	}
	for _, w := range words {
		if !strings.Contains(p.Detail, w) {
			a.t.Errorf("%s: the problem %q does not say %q", a.route, p.Detail, w)
		}
	}
}

// Decode returns the JSON of an answer, which must be a 2xx.
func Decode[T any](a Answer) (v T) {
	a.t.Helper()
	if err := json.UnmarshalRead(bytes.NewReader(a.Body), &v, wire.Options); err != nil || a.Status/100 != 2 {
		a.t.Fatalf("%s answered %d (%v): %.500s", a.route, a.Status, err, a.Body)
	}
	return v
}

// NewCaller is for a server in another process.
func NewCaller(t testing.TB, url, key string) Caller { return Caller{Key: key, t: t, url: &url} }

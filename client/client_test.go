package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// serve answers a client's nth request with the nth handler, and wants each of them used.
func serve(t *testing.T, handlers ...http.HandlerFunc) *client.Client {
	t.Helper()
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := int(count.Add(1)); n <= len(handlers) {
			handlers[n-1](w, r)
		}
	}))
	t.Cleanup(func() {
		server.Close()
		if n := int(count.Load()); n != len(handlers) {
			t.Errorf("the server got %d requests, want %d", n, len(handlers))
		}
	})
	c, err := client.New(" "+server.URL+"/\n", " key\n")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestRefusalsAreProblems(t *testing.T) {
	c := serve(t,
		answer(422, `{"status":422,"title":"Unprocessable","detail":"queue: no such queue","field":"queue"}`),
		answer(403, "<html>a proxy's page</html>"),
		func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
	)
	for _, want := range []struct {
		status        int
		field, detail string
	}{{422, "queue", "no such queue"}, {403, "", "answered 403"}, {302, "", "points to /elsewhere"}} {
		_, err := c.Submit(t.Context(), wire.NewJob{})
		p, ok := errors.AsType[*wire.Problem](err)
		if !ok || p.Status != want.status || p.Field != want.field || !strings.Contains(p.Detail, want.detail) {
			t.Errorf("got %#v, want %+v", err, want)
		}
	}
}

func TestUploadIsRepeatedWholeUnderOneKey(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789"), 200_000)
	var mu sync.Mutex
	var keys []string
	noting := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			keys = append(keys, r.Header.Get("Idempotency-Key"))
			mu.Unlock()
			next(w, r)
		}
	}
	c := serve(t,
		noting(answer(503, "")),
		noting(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, 100_000)
			hangUp(w, r)
		}),
		noting(func(w http.ResponseWriter, r *http.Request) {
			file, header, err := r.FormFile("file")
			if err != nil {
				t.Error(err)
				return
			}
			got, _ := io.ReadAll(file)
			if !bytes.Equal(got, content) || header.Filename != "отчёт.pdf" || r.FormValue("input") != `"a\u00e9"` || r.FormValue("account") != "acme" {
				t.Errorf("got %d bytes named %q, and %v", len(got), header.Filename, r.Form)
			}
			if r.Header.Get("Authorization") != "Bearer key" || r.Header.Get("Prefer") != "wait=2" {
				t.Errorf("headers: %v", r.Header)
			}
			fmt.Fprint(w, `{"id":"j"}`)
		}),
	)
	j := wire.NewJob{Account: "acme", FileName: "отчёт.pdf", Input: []byte(`"a\u00e9"`)}
	job, err := c.SubmitFile(t.Context(), j, bytes.NewReader(content), client.Wait(1500*time.Millisecond))
	if err != nil || job.ID != "j" {
		t.Fatalf("got %+v, %v", job, err)
	}
	if keys[0] == "" || len(slices.Compact(keys)) != 1 {
		t.Errorf("idempotency keys: %q", keys)
	}
}

func TestWhatCouldHappenTwiceIsNotRepeated(t *testing.T) {
	c := serve(t, hangUp, answer(503, ""))
	if _, err := c.RotateAccountSecret(t.Context(), "acme", wire.Rotation{}); err == nil {
		t.Error("a rotation whose answer was lost succeeded")
	}
	once := io.MultiReader(strings.NewReader("cannot seek"))
	if _, err := c.SubmitFile(t.Context(), wire.NewJob{}, once); client.Status(err) != 503 {
		t.Errorf("got %v, want the 503", err)
	}
}

func TestEmptyIDIsNotSentToTheList(t *testing.T) {
	if _, err := serve(t).Job(t.Context(), ""); err == nil {
		t.Error("got a job with no id")
	}
}

func TestListsFollowTheirCursor(t *testing.T) {
	page := func(query, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != query {
				t.Errorf("query %q, want %q", r.URL.RawQuery, query)
			}
			fmt.Fprint(w, body)
		}
	}
	const filter = "limit=2&since=2027-01-31T12%3A00%3A00.000Z&status=failed"
	c := serve(t,
		page(filter, `{"data":[{"id":"a"},{"id":"b"}],"next":"x"}`),
		page("after=x&"+filter, `{"data":[{"id":"c"}]}`),
	)
	jobs, err := client.Collect(c.Jobs(t.Context(), wire.JobFilter{
		Status: wire.JobFailed,
		Span:   wire.Span{Since: wire.At(time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC))},
		Page:   wire.Page{Limit: 2},
	}))
	if err != nil || len(jobs) != 3 || jobs[2].ID != "c" {
		t.Errorf("got %+v, %v", jobs, err)
	}
}

func TestBrokenStreamIsOpenedAgain(t *testing.T) {
	t.Parallel()
	c := serve(t,
		answer(200, ": hello\n\nevent: job\r\ndata: {\"status\":\r\ndata: \"queued\"}\r\n\r\nevent: job\ndata: {\"sta"),
		answer(200, "event: ping\ndata: 1\n\nevent: job\ndata: {\"status\":\"succeeded\"}\n\n"),
	)
	jobs, err := client.Collect(c.Stream(t.Context(), "j"))
	if err != nil || len(jobs) != 2 || jobs[0].Status != wire.JobQueued || jobs[1].Status != wire.JobSucceeded {
		t.Errorf("got %+v, %v", jobs, err)
	}
}

func TestBrokenInputIsReadAgain(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c := serve(t,
		answer(200, `{"data":[{"job":{"file_name":"a"},"lease":"L","lease_seconds":600}]}`),
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "5")
			fmt.Fprint(w, "wh")
		},
		answer(200, "whole"),
		answer(200, "{}"),
	)
	var got []byte
	err := client.Worker{Queue: unwatched{c}, Log: quiet, Handler: func(ctx context.Context, task *client.Task) (wire.Success, error) {
		defer stop()
		return wire.Success{}, task.ReadInput(ctx, func(file io.Reader) (err error) {
			got, err = io.ReadAll(file)
			return err
		})
	}}.Run(ctx)
	if err != nil || string(got) != "whole" {
		t.Errorf("read %q, %v", got, err)
	}
}

// unwatched keeps a worker's requests in one order.
type unwatched struct{ *client.Client }

func (unwatched) Watch(context.Context, string, time.Duration) error { return nil }

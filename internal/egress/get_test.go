package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func get(ctx context.Context, c *Client, url string) (string, error) {
	body, err := c.Get(ctx, must(Parse(url, false)))
	if err != nil {
		return "", err
	}
	b, err := io.ReadAll(body)
	return string(b), errors.Join(err, body.Close())
}

func viaHTTP(t *testing.T, c *Client, url string) (int, string, error) {
	t.Helper()
	resp, err := c.HTTP().Do(must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("a=b"))))
	if err != nil {
		return 0, "", err
	}
	b, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(b), errors.Join(err, resp.Body.Close())
}

func redirecting(w http.ResponseWriter, r *http.Request) {
	switch hops, _ := strconv.Atoi(r.URL.Path[1:]); {
	case hops > 0:
		http.Redirect(w, r, fmt.Sprintf("/%d?sig=SECRET", hops-1), http.StatusFound)
	case r.FormValue("to") != "":
		http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	case r.URL.Path == "/missing":
		http.NotFound(w, r)
	case r.URL.Path == "/huge":
		_, _ = w.Write(make([]byte, 2<<20))
	default:
		_, _ = fmt.Fprintf(w, "file[%s%s]", r.Header.Get("Authorization"), r.Referer())
	}
}

func TestGetFollowsFiveRedirectsAndKeepsCredentialsToTheirOrigin(t *testing.T) {
	c, url := newClient(t, Options{}), serve(t, redirecting)
	withPassword := named(url, "u:p@files.test")
	for from, want := range map[string]string{
		url + "/5":                   "file[]",
		withPassword + "/2":          "file[Basic dTpw]",
		withPassword + "/?to=" + url: "file[]",
	} {
		if got, err := get(t.Context(), c, from); err != nil || got != want {
			t.Errorf("%s: got %q, %v", from, got, err)
		}
	}
}

func TestGetFailures(t *testing.T) {
	c, url := newClient(t, Options{}), serve(t, redirecting)
	cut := serveWire(t, func(p peer) { p.receive(); p.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok") })
	for from, want := range map[string]string{
		url + "/6?":                              "redirected again after 5 redirects",
		url + "/missing?":                        "answered 404 Not Found",
		url + "/?to=" + named(url, "127.0.0.2"):  "127.0.0.2 is a loopback address",
		url + "/?to=ftp://files.test/?k=SECRET":  "redirected to a URL that cannot be used",
		url + "/?to=http://gone.invalid/?SECRET": "gone.invalid does not resolve",
		cut.url + "/?":                           "closed the connection before",
	} {
		if _, err := get(t.Context(), c, from+"&sig=SECRET"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %s", from, err, want)
		}
	}
}

func TestGetEndsWhenTheServerStallsOrTheContextEnds(t *testing.T) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\n\r\nstart"} {
		w := serveWire(t, func(p peer) { p.receive(); p.send(sent); p.hang() })
		c := newClient(t, Options{})
		ctx, cancel := context.WithTimeout(t.Context(), short)
		if _, err := get(ctx, c, w.url); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "the download timed out") {
			t.Errorf("after %q: got %v", sent, err)
		}
		cancel()
		c.stallTimeout = short
		if _, err := get(t.Context(), c, w.url); err == nil || err.Error() != "the download stalled: nothing came for 100ms" {
			t.Errorf("after %q: got %v", sent, err)
		}
	}
}

func TestHTTPClientIsBoundedAndFollowsNoRedirect(t *testing.T) {
	c, url := newClient(t, Options{}), serve(t, redirecting)
	if status, body, err := viaHTTP(t, c, url+"/0"); status != 200 || body != "file[]" {
		t.Errorf("got %d %q, %v", status, body, err)
	}
	if status, _, err := viaHTTP(t, c, url+"/1"); status != 302 {
		t.Errorf("a redirect: got %d, %v", status, err)
	}
	if _, _, err := viaHTTP(t, c, url+"/huge"); Explain(err) != "the answer is over 1 MiB" {
		t.Errorf("a huge answer: %v", err)
	}
}

package egress

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestPostWritesExactlyThis(t *testing.T) {
	got := make(chan string, 1)
	w := serveWire(t, func(p peer) { got <- p.receive(); p.send(okAnswer) })
	c, host := newClient(t, Options{}), strings.TrimPrefix(named(w.url, "hooks.test"), "http://")
	start := "POST /a//../b%2F?q=1 HTTP/1.1\r\nHost: " + host + "\r\nContent-Type: application/json\r\nContent-Length: 2\r\n"
	for want, headers := range map[string][]Header{
		"webhook-id: 1\r\nX-ID: 2\r\nUser-Agent: Ringback\r\nAuthorization: Basic dTpwQHNz\r\n": {{"webhook-id", "1"}, {"X-ID", "2"}},
		"user-agent: Acme\r\nauthorization: Bearer t\r\n":                                       {{"user-agent", "Acme"}, {"authorization", "Bearer t"}},
	} {
		r := request("http://u:p%40ss@" + host + "/a//../b%2F?q=1#f")
		r.Headers = headers
		if a := c.Post(r); a.Status != 200 {
			t.Fatalf("got %+v", a)
		}
		if raw := <-got; raw != start+want+"\r\n{}" {
			t.Errorf("sent %q", raw)
		}
	}
	r := request(w.url)
	r.Headers = []Header{{"X-A", "a\r\nX-B: b"}}
	if a := c.Post(r); a.Status != 0 || !strings.Contains(a.Error, "X-A") {
		t.Errorf("a line break in a header: %+v", a)
	}
}

func TestPostReadsAnswers(t *testing.T) {
	sized := func(head, body string) string {
		return fmt.Sprintf("HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", head, len(body), body)
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(bytes.Repeat([]byte("z"), 1<<20))
	_ = zipper.Close()

	for name, c := range map[string]struct {
		wire  string
		want  Answer
		conns int32 // that two requests take
	}{
		"no content":  {"HTTP/1.1 204 No Content\r\n\r\n", Answer{Status: 204}, 1},
		"chunked":     {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\nT: 1\r\n\r\n", Answer{Status: 200, Excerpt: "ok"}, 1},
		"interim":     {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + okAnswer, Answer{Status: 200, Excerpt: "ok"}, 1},
		"failure":     {sized("429 Slow\r\nRetry-After: 3", "later\n"), Answer{Status: 429, RetryAfter: "3", Excerpt: "later\n"}, 1},
		"redirect":    {sized("302 Found\r\nLocation: /new?k=v", ""), Answer{Status: 302, Error: "redirects are not followed: 302 Found with Location /new?k=***"}, 1},
		"binary":      {sized("200 OK", "\xff\x00\x8b"), Answer{Status: 200, Excerpt: "���"}, 1},
		"gzip":        {sized("200 OK\r\nContent-Encoding: gzip", zipped.String()), Answer{Status: 200, Excerpt: strings.Repeat("z", 2048)}, 1},
		"not gzip":    {sized("200 OK\r\nContent-Encoding: gzip", "ok"), Answer{Status: 200, Excerpt: "ok"}, 1},
		"long":        {sized("200 OK", "a"+strings.Repeat("é", 9000)), Answer{Status: 200, Excerpt: "a" + strings.Repeat("é", 1023)}, 1},
		"long header": {sized("200 OK\r\nX: "+strings.Repeat("x", 30000), ""), Answer{Status: 200}, 1},
		"too long":    {sized("200 OK", strings.Repeat("x", 70000)), Answer{Status: 200, Excerpt: strings.Repeat("x", 2048)}, 2},
		"closing":     {sized("200 OK\r\nConnection: close", ""), Answer{Status: 200}, 2},
		"surplus":     {sized("200 OK", "") + "more", Answer{Status: 200}, 2},
		"huge header": {sized("200 OK\r\nX: "+strings.Repeat("x", 70000), ""), Answer{Error: "the answer's headers are over 64 KiB"}, 2},
		"not HTTP":    {"SSH-2.0\r\n", Answer{Error: `the answer is not HTTP: malformed HTTP response "SSH-2.0"`}, 2},
	} {
		w, client := serveWire(t, always(c.wire)), newClient(t, Options{})
		for range 2 {
			if got := client.Post(request(w.url)); got != c.want {
				t.Errorf("%s: got %+v", name, got)
			}
		}
		if n := w.conns.Load(); n != c.conns {
			t.Errorf("%s: %d connections, want %d", name, n, c.conns)
		}
	}
}

func TestPostEndsWhateverTheReceiverDoes(t *testing.T) {
	timedOut := Answer{Error: "timed out: no answer within 100ms", TimedOut: true}
	for name, c := range map[string]struct {
		script func(peer)
		want   Answer
	}{
		"silence":      {func(p peer) { p.hang() }, timedOut},
		"half a head":  {func(p peer) { p.send("HTTP/1.1 200 OK\r\nX"); p.hang() }, timedOut},
		"stalled body": {func(p peer) { p.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok"); p.hang() }, Answer{Status: 200, Excerpt: "ok"}},
		"cut body":     {func(p peer) { p.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok") }, Answer{Status: 200, Excerpt: "ok"}},
		"hang-up":      {func(peer) {}, Answer{Error: "the server closed the connection before it had answered in full"}},
		"endless body": {func(p peer) {
			for open := p.send("HTTP/1.0 200 OK\r\n\r\n"); open; {
				open = p.send(strings.Repeat("x", 4096))
			}
		}, Answer{Status: 200, Excerpt: strings.Repeat("x", 2048)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := serveWire(t, func(p peer) { p.receive(); c.script(p) })
			r := request(w.url)
			if c.want.TimedOut || name == "stalled body" {
				r.AnswerTimeout = short
			}
			if got := newClient(t, Options{}).Post(r); got != c.want || w.conns.Load() > 1 {
				t.Errorf("got %+v on %d connections", got, w.conns.Load())
			}
		})
	}
}

func TestPostOfABodyThatTheReceiverWillNotRead(t *testing.T) {
	c := newClient(t, Options{})
	r := request(serveWire(t, func(peer) { <-t.Context().Done() }).url)
	r.Body, r.AnswerTimeout = make([]byte, 32<<20), short
	if a := c.Post(r); !a.TimedOut {
		t.Errorf("a receiver that never reads: %+v", a)
	}
	r.URL = must(Parse(serveWire(t, func(p peer) { p.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n") }).url, false))
	r.AnswerTimeout = 0
	if a := c.Post(r); a.Status != 413 {
		t.Errorf("a receiver that answers early: %+v", a)
	}
	answerAndStall := func(status string) *URL {
		return must(Parse(serveWire(t, func(p peer) {
			p.send("HTTP/1.1 " + status + "\r\nContent-Length: 0\r\n\r\n")
			<-t.Context().Done()
		}).url, false))
	}
	r.URL, r.AnswerTimeout = answerAndStall("413 Too Large"), time.Hour
	if a := c.Post(r); a.Status != 413 {
		t.Errorf("a receiver that refuses, and neither reads nor closes: %+v", a)
	}
	r.URL, r.AnswerTimeout = answerAndStall("200 OK"), short
	if a := c.Post(r); !a.TimedOut {
		t.Errorf("a receiver that accepts what it never reads: %+v", a)
	}
}

func TestPostSendsAgainOnlyIfAReusedConnectionDiesSilently(t *testing.T) {
	for name, c := range map[string]struct {
		second func(peer)
		resent bool
	}{
		"closed":         {func(peer) {}, true},
		"reset":          {func(p peer) { _ = p.Conn.(*net.TCPConn).SetLinger(0) }, true},
		"half an answer": {func(p peer) { p.send("HTTP/1.1 2") }, false},
		"timeout":        {peer.hang, false},
	} {
		w := serveWire(t, func(p peer) {
			p.receive()
			p.send(okAnswer)
			if p.number == 1 {
				p.receive()
				c.second(p)
			}
		})
		client, r := newClient(t, Options{}), request(w.url)
		client.Post(r)
		if name == "timeout" {
			r.AnswerTimeout = short
		}
		if a := client.Post(r); (a.Status == 200) != c.resent || (w.conns.Load() == 2) != c.resent {
			t.Errorf("%s: got %+v on %d connections", name, a, w.conns.Load())
		}
	}
}

func TestConcurrentPostsGetTheirOwnAnswers(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(bytes.TrimSpace(body))
	})
	c := newClient(t, Options{MaxIdle: 8})
	var wg sync.WaitGroup
	for worker := range 16 {
		wg.Go(func() {
			for i := range 30 {
				r, id := request(url), strconv.Itoa(worker*100+i)
				r.Body = []byte(strings.Repeat(" ", i<<10) + id)
				if a := c.Post(r); a.Excerpt != id {
					t.Errorf("%s: got %+v", id, a)
				}
			}
		})
	}
	wg.Wait()
}

func TestANameThatResolvesToLoopbackIsRefusedAtDial(t *testing.T) {
	w := serveWire(t, always(okAnswer))
	c := newClient(t, Options{AllowNetworks: []netip.Prefix{}, AllowHTTP: true})
	u := must(c.Check(named(w.url, "hooks.test"), false))
	const want = "hooks.test resolves to a loopback address; use a public one, or allow it with --allow-network"

	if a := c.Post(&Request{URL: u}); a.Error != want {
		t.Errorf("Post: %+v", a)
	}
	if _, err := c.Get(t.Context(), u); err == nil || err.Error() != want {
		t.Errorf("Get: %v", err)
	}
	if _, _, err := viaHTTP(t, c, u.Raw()); Explain(err) != want {
		t.Errorf("HTTP: %v", err)
	}
	if a := c.Post(request(w.url)); !strings.Contains(a.Error, "127.0.0.1 is a loopback address") {
		t.Errorf("a stored address: %+v", a)
	}
	if w.conns.Load() != 0 {
		t.Error("the server was reached")
	}
}

func TestFailuresToConnectAreInPlainWords(t *testing.T) {
	c := newClient(t, Options{})
	if a := c.Post(request("https://gone.invalid")); a.Error != "the name gone.invalid does not resolve: DNS has no such host" {
		t.Errorf("got %+v", a)
	}
	closed := closedPort(t)
	if a := c.Post(request("http://" + closed.String())); a.Error != "could not connect to "+closed.String()+": the connection was refused" {
		t.Errorf("got %+v", a)
	}
}

func TestAnotherAddressIsTriedWhenOneFails(t *testing.T) {
	open := netip.MustParseAddrPort(strings.TrimPrefix(serveWire(t, peer.hang).url, "http://"))
	c, closed := newClient(t, Options{}), closedPort(t)
	conn := must(c.connectToAny(t.Context(), []netip.AddrPort{closed, open, open}))
	if _ = conn.Close(); conn.RemoteAddr().String() != open.String() {
		t.Errorf("connected to %s", conn.RemoteAddr())
	}
	if _, err := c.connectToAny(t.Context(), []netip.AddrPort{closed, closed}); Explain(err) != "the connection was refused" {
		t.Errorf("got %v", err)
	}
}

// closedPort returns a port that the test holds and nothing listens on: the
// near end of a connection.
func closedPort(t *testing.T) netip.AddrPort {
	t.Helper()
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(serveWire(t, peer.hang).url, "http://")))
	t.Cleanup(func() { _ = conn.Close() })
	return netip.MustParseAddrPort(conn.LocalAddr().String())
}

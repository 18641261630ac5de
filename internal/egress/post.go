package egress

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Request is one webhook to send.
type Request struct {
	URL      *URL
	Headers  []Header
	Body     []byte
	Identity *Identity // optional

	ConnectTimeout time.Duration // for DNS, TCP, the proxy and TLS together
	AnswerTimeout  time.Duration // from the first byte sent to the last byte read
}

// Post sends r as JSON and follows no redirect. It ends within the sum of r's
// timeouts and keeps no reference to r.
//
// It speaks HTTP/1.1 on the caller's goroutine instead of using
// [net/http.Transport], whose two goroutines per connection and the hand-offs
// between them double the cost of a request. The answer is parsed by net/http.
func (c *Client) Post(r *Request) Answer {
	for _, h := range r.Headers {
		if !httpguts.ValidHeaderFieldName(h.Name) || !httpguts.ValidHeaderFieldValue(h.Value) {
			return failed(failf("the header %q holds a character that cannot be sent", h.Name))
		}
	}
	route := route{target: r.URL.target}
	if r.Identity != nil {
		route.identity = r.Identity.fingerprint
	}
	timeout := cmp.Or(r.AnswerTimeout, defaultAnswerTimeout)

	left := timeout
	if idle := c.takeIdle(route); idle != nil {
		deadline := time.Now().Add(left)
		answer, silent := c.exchange(idle, r, deadline, timeout)
		// A receiver may close an idle connection just as it is reused, which
		// is no failure of the receiver's.
		if !silent || answer.TimedOut {
			return answer
		}
		left = time.Until(deadline)
	}
	stream, err := c.dial(context.Background(), route.target, r.Identity, cmp.Or(r.ConnectTimeout, defaultConnectTimeout))
	if err != nil {
		return failed(err)
	}
	answer, _ := c.exchange(newConn(route, stream), r, time.Now().Add(left), timeout)
	return answer
}

// trustedIdle is how long a connection is taken to be as it was left, which
// spares a busy one a system call per request. No server times out so soon.
const trustedIdle = 100 * time.Millisecond

func (c *Client) takeIdle(r route) *conn {
	for {
		idle := c.idle.get(r)
		if idle == nil {
			return nil
		}
		young := time.Since(idle.opened) < c.maxConnAge
		if young && (time.Since(idle.idleSince) < trustedIdle || quiet(idle.socket)) {
			return idle
		}
		idle.close()
	}
}

// exchange sends r and reads the answer, then pools or closes conn. It reports
// silent if not one byte came back.
func (c *Client) exchange(conn *conn, r *Request, deadline time.Time, timeout time.Duration) (answer Answer, silent bool) {
	_ = conn.stream.SetDeadline(deadline) // if the connection is closed, the write says so
	written := c.startWrite(conn, r)

	// Read even after a failed write: a receiver may answer 413 and hang up.
	conn.allowance = maxHeadBytes
	_, err := conn.reader.Peek(1)
	silent = err != nil
	reusable := false
	if !silent {
		answer, reusable, err = c.readAnswer(conn)
	}
	refused := err != nil || answer.Status/100 != 2
	if refused && len(written) == 0 {
		conn.close() // the rest of the body is not wanted, and the receiver may never read it
		reusable = false
	}
	writeErr := <-written
	if !refused && isTimeout(writeErr) {
		err = writeErr // a 2xx does not count for a body that never arrived
	}
	if reusable && writeErr == nil {
		c.idle.put(conn)
	} else {
		conn.close()
	}

	switch {
	case isTimeout(err):
		return failed(timeoutf("timed out: no answer within %s", timeout)), silent
	case err != nil:
		return failed(err), silent
	}
	return answer, false
}

// maxJoinedBody is the longest body that is copied behind its head, to go in
// one write.
const maxJoinedBody = 16 << 10

// buffers are in use only while writing or reading, never while waiting for an answer.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// startWrite returns a channel that gets the result of writing a request. A large one is written
// while its answer is awaited, since a receiver may refuse it and then neither read on nor hang up.
func (c *Client) startWrite(conn *conn, r *Request) <-chan error {
	written := make(chan error, 1)
	if len(r.Body) <= maxJoinedBody {
		written <- c.write(conn, r)
	} else {
		go func() { written <- c.write(conn, r) }()
	}
	return written
}

func (c *Client) write(conn *conn, r *Request) error {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	*buf = c.appendHead((*buf)[:0], r)
	if len(r.Body) <= maxJoinedBody {
		*buf = append(*buf, r.Body...)
	}
	_, err := conn.stream.Write(*buf)
	if err == nil && len(r.Body) > maxJoinedBody {
		_, err = conn.stream.Write(r.Body)
	}
	return err
}

func (c *Client) appendHead(b []byte, r *Request) []byte {
	b = append(b, "POST "...)
	b = append(b, r.URL.requestURI...)
	b = append(b, " HTTP/1.1\r\n"...)
	b = appendHeader(b, "Host", r.URL.authority)
	b = append(b, "Content-Type: application/json\r\nContent-Length: "...)
	b = strconv.AppendInt(b, int64(len(r.Body)), 10)
	b = append(b, "\r\n"...)

	userAgent := c.userAgent
	authorization := r.URL.authorization
	for _, h := range r.Headers {
		if strings.EqualFold(h.Name, "User-Agent") {
			userAgent = ""
		} else if strings.EqualFold(h.Name, "Authorization") {
			authorization = ""
		}
		b = appendHeader(b, h.Name, h.Value)
	}
	if userAgent != "" {
		b = appendHeader(b, "User-Agent", userAgent)
	}
	if authorization != "" {
		b = appendHeader(b, "Authorization", authorization)
	}
	return append(b, "\r\n"...)
}

func appendHeader(b []byte, name, value string) []byte {
	b = append(b, name...)
	b = append(b, ": "...)
	b = append(b, value...)
	return append(b, "\r\n"...)
}

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
)

// The load and the receiver share the CPUs with what they measure, so they speak
// just enough HTTP/1.1 for it: every message has a Content-Length, or no body.

// message is a request or an answer. Its buffers are reused.
type message struct{ head, body []byte }

func (m *message) readHead(r *bufio.Reader) error {
	for m.head = m.head[:0]; !bytes.HasSuffix(m.head, []byte("\r\n\r\n")); {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return err
		}
		m.head = append(m.head, line...)
	}
	return nil
}

func (m *message) read(r *bufio.Reader) error {
	if err := m.readHead(r); err != nil {
		return err
	}
	n := m.length()
	m.body = slices.Grow(m.body[:0], n)[:n]
	_, err := io.ReadFull(r, m.body)
	return err
}

func (m *message) length() int { return number(m.head, "\nContent-Length: ") }

// between returns the text after the first before, up to the byte end.
func between(text []byte, before string, end byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte(before))
	return rest[:max(bytes.IndexByte(rest, end), 0)]
}

// number returns the digits after the first before, or 0.
func number(text []byte, before string) (n int) {
	_, rest, _ := bytes.Cut(text, []byte(before))
	for ; len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9'; rest = rest[1:] {
		n = 10*n + int(rest[0]-'0')
	}
	return n
}

// conn is a client's connection.
type conn struct {
	net.Conn
	reader *bufio.Reader
	out    []byte
	answer message
}

func dial(addr string) (*conn, error) {
	c, err := net.Dial("tcp", addr)
	return &conn{Conn: c, reader: bufio.NewReader(c)}, err
}

// request is what a conn sends. Its headers end in CRLF each.
type request struct{ route, key, headers string }

func (r request) appendHead(b []byte, length int) []byte {
	for _, s := range [...]string{r.route, " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ", r.key, "\r\n", r.headers, "Content-Length: "} {
		b = append(b, s...)
	}
	return append(strconv.AppendInt(b, int64(length), 10), "\r\n\r\n"...)
}

// do returns the body of a 2xx answer, which the next call overwrites.
func (c *conn) do(r request, body []byte) ([]byte, error) {
	c.out = append(r.appendHead(c.out[:0], len(body)), body...)
	if _, err := c.Write(c.out); err != nil {
		return nil, err
	}
	return c.result(r)
}

func (c *conn) result(r request) ([]byte, error) {
	if err := c.answer.read(c.reader); err != nil {
		return nil, fmt.Errorf("%s: %w", r.route, err)
	}
	if status := number(c.answer.head, " "); status/100 != 2 {
		return nil, fmt.Errorf("%s answered %d: %s", r.route, status, c.answer.body)
	}
	return c.answer.body, nil
}

func jsonRequest(route string) request {
	return request{route, adminKey, "Content-Type: application/json\r\n"}
}

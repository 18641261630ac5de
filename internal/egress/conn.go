package egress

import (
	"bufio"
	"container/list"
	"crypto/tls"
	"errors"
	"net"
	"time"
)

// readBufferBytes holds a usual answer whole. It is small because every idle
// connection and every hanging request keeps one.
const readBufferBytes = 1024

var errReadLimit = errors.New("read limit reached")

// conn is a connection that carries webhooks, one at a time.
type conn struct {
	route  route
	stream net.Conn // with TLS, if any
	socket net.Conn // beneath TLS
	reader *bufio.Reader
	opened time.Time

	allowance int   // bytes that may still be read
	readErr   error // once set, the connection is of no more use

	// These belong to the pool.
	idleSince time.Time
	place     *list.Element
}

func newConn(r route, stream net.Conn) *conn {
	c := &conn{route: r, stream: stream, socket: stream, opened: time.Now()}
	for secured, ok := c.socket.(*tls.Conn); ok; secured, ok = c.socket.(*tls.Conn) {
		c.socket = secured.NetConn()
	}
	c.reader = bufio.NewReaderSize(c, readBufferBytes)
	return c
}

// Read feeds c.reader, within the allowance.
func (c *conn) Read(p []byte) (n int, err error) {
	if c.readErr == nil && c.allowance <= 0 {
		c.readErr = errReadLimit
	}
	if c.readErr == nil {
		n, c.readErr = c.stream.Read(p[:min(len(p), c.allowance)])
		c.allowance -= n
	}
	return n, c.readErr
}

// close skips TLS's farewell, which can block for seconds on a peer that has
// stopped reading.
func (c *conn) close() { _ = c.socket.Close() }

package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	// All requests' headers together may take so much memory for each connection that is allowed, and at least the minimum.
	headerBytesEach = 8 << 10
	minHeaderBytes  = 32 << 20
	// maxClosingBytes is how much more may be used by connections that have been closed.
	maxClosingBytes = 8 << 20
	// headerGrowth is the most memory that net/http takes for a byte of headers, which is when they are many and short.
	headerGrowth = 32
	// fieldBytes is what a header or a parameter takes besides its text.
	fieldBytes = 100
	// maxHeaderLines spares the parser thousands of short headers. It cannot see through
	// TLS, and is high enough that the random bytes of the longest headers stay under it.
	maxHeaderLines = 500
	// maxReadAhead is how much of the next request may have been read with the last: a record of TLS.
	maxReadAhead = 16 << 10
)

var errManyHeaders = errors.New("too many headers")

// Read counts headers as they come, since net/http parses and keeps them long before a handler sees them.
func (c *conn) Read(p []byte) (int, error) {
	if c.serving.Load() {
		return c.halfCloser.Read(p)
	}
	// Only now that more is asked for is it sure that none of those lines was the body's.
	if c.headerLines.Load() > maxHeaderLines {
		return 0, errManyHeaders
	}
	n, err := c.halfCloser.Read(p)
	if n > 0 {
		c.headerLines.Add(int64(bytes.Count(p[:n], []byte("\n"))))
		c.chargeHeaders(headerGrowth * int(c.headerRead.Add(int64(n))))
	}
	if c.closed.Err() != nil {
		return 0, net.ErrClosed
	}
	return n, err
}

// SetReadDeadline notices a request that was sent before the last was answered. An idle connection gets one deadline for
// the wait, and a second when a request begins. If nothing has been read by then, that request was in net/http's buffer.
func (c *conn) SetReadDeadline(deadline time.Time) error {
	requestBegins := c.deadlinesLeft.Add(-1) == 0
	if requestBegins && c.headerRead.CompareAndSwap(0, maxReadAhead) {
		c.chargeHeaders(headerGrowth * maxReadAhead)
		if c.closed.Err() != nil {
			panic(http.ErrAbortHandler) // net/http would ignore an error, and parse what it has
		}
	}
	return c.halfCloser.SetReadDeadline(deadline)
}

// discountHello keeps a TLS handshake from being counted as if it were headers.
func discountHello(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	c := connOf(hello.Conn)
	read := c.headerRead.Load()
	c.headerRead.Store(read/headerGrowth + 1)
	c.chargeHeaders(int(read))
	return nil, nil
}

func headerBytes(r *http.Request) int {
	size := len(r.Method) + len(r.Host) + 3*len(r.RequestURI) + fieldBytes*(strings.Count(r.RequestURI, "&")+len(r.Trailer))
	for name, values := range r.Header {
		for _, value := range values {
			size += fieldBytes + len(name) + len(value)
		}
	}
	return size
}

// chargeHeaders notes the memory of the connection's headers, and closes others if that needs room.
// Long headers then wait until the room is really there, or a flood would outrun the closing.
func (c *conn) chargeHeaders(size int) {
	surplus, drained := c.all.setHeaderBytes(c, size)
	for _, other := range surplus {
		_ = other.Close() // nobody is left to tell
	}
	if drained != nil {
		select {
		case <-drained:
		case <-c.closed.Done():
		}
	}
}

// setHeaderBytes returns the connections that must be closed, and a channel to wait on if that is needed.
func (cs *connections) setHeaderBytes(c *conn, size int) (surplus []*conn, drained <-chan struct{}) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if !cs.isOpen(c) {
		return nil, nil
	}
	if c.idle && size > 0 {
		c.since = time.Now()
		c.idle = false
		cs.unclaimed.MoveToBack(c.place)
	}
	grows := size > max(c.headerBytes, 4*headerBytesEach)
	cs.headerBytes += size - c.headerBytes
	c.headerBytes = size
	if size > headerBytesEach {
		cs.heavy[c] = struct{}{}
	} else {
		delete(cs.heavy, c)
	}
	for cs.headerBytes > cs.maxHeaderBytes {
		heaviest := cs.heaviest()
		cs.forget(heaviest)
		surplus = append(surplus, heaviest)
	}
	if !grows || cs.closingBytes <= maxClosingBytes {
		return surplus, nil
	}
	if cs.drained == nil {
		cs.drained = make(chan struct{})
	}
	return surplus, cs.drained
}

// ended notes that a connection's goroutine is done, and its headers are garbage.
func (cs *connections) ended(c *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.forget(c)
	cs.closingBytes -= c.headerBytes
	c.headerBytes = 0
	if cs.drained != nil && cs.closingBytes <= maxClosingBytes {
		close(cs.drained)
		cs.drained = nil
	}
}

// heaviest returns the heavy connection that has used the most for longest. There is one whenever the budget is exceeded.
func (cs *connections) heaviest() (heaviest *conn) {
	now := time.Now()
	most := -1.0
	for c := range cs.heavy {
		weight := float64(c.headerBytes) * now.Sub(c.since).Seconds()
		if weight > most {
			heaviest = c
			most = weight
		}
	}
	return heaviest
}

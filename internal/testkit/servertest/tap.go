package servertest

import (
	"net"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// Tap is a receiver that also keeps the bytes it is sent, since net/http respells header names.
type Tap struct {
	*Receiver
	mu  sync.Mutex
	raw []byte
}

// NewTap starts a tap, which stops when the test ends.
func NewTap(t testing.TB) *Tap {
	tap := &Tap{Receiver: NewUnstartedReceiver(t)}
	tap.Listener = tapListener{tap.Listener, tap}
	tap.Start()
	return tap
}

var headerName = regexp.MustCompile(`\r\n([\w-]+): `)

// HeaderNames returns the names of all headers so far as they were spelt, sorted and once each.
func (t *Tap) HeaderNames() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, match := range headerName.FindAllSubmatch(t.raw, -1) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type tapListener struct {
	net.Listener
	tap *Tap
}

func (l tapListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return tapConn{c, l.tap}, err
}

type tapConn struct {
	net.Conn
	tap *Tap
}

func (c tapConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.tap.mu.Lock()
	defer c.tap.mu.Unlock()
	c.tap.raw = append(c.tap.raw, p[:n]...)
	return n, err
}

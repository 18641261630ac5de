package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/ringback-dev/ringback/internal/api/httpio"
)

// listener hands out connections that are counted, and that cut off a client who stops reading.
type listener struct {
	net.Listener
	all     *connections
	timeout time.Duration
}

type halfCloser interface {
	net.Conn
	CloseWrite() error
}

// conn is a client's connection.
type conn struct {
	halfCloser
	all     *connections
	timeout time.Duration
	// closed ends when the connection is closed, and with it the request that it serves.
	closed context.Context
	cancel context.CancelFunc
	// serving is false while a request's headers are awaited, of which so many bytes and lines have come.
	serving                 atomic.Bool
	headerRead, headerLines atomic.Int64
	// deadlinesLeft counts down the read deadlines that are set from the end of one request to the start of the next.
	deadlinesLeft atomic.Int64
	usage
}

func (l listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{halfCloser: accepted.(halfCloser), all: l.all, timeout: l.timeout}
		c.closed, c.cancel = context.WithCancel(context.Background())
		surplus := l.all.add(c)
		if surplus != nil {
			_ = surplus.Close() // nobody is left to tell
		}
		if surplus != c {
			return c, nil
		}
	}
}

func (c *conn) Close() error {
	c.all.remove(c)
	c.cancel()
	return c.halfCloser.Close()
}

// Write has a deadline for its progress. [http.Server.WriteTimeout] is for the whole answer, and would end streams and large downloads.
func (c *conn) Write(p []byte) (written int, err error) {
	for {
		_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // on a closed connection the write says so
		n, err := c.halfCloser.Write(p[written:])
		written += n
		if n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

func connOf(c net.Conn) *conn {
	if secure, isTLS := c.(*tls.Conn); isTLS {
		c = secure.NetConn()
	}
	return c.(*conn)
}

type connKey struct{}

// connContext is the context of a connection's requests. The server has no base context of its own to pass on.
func connContext(_ context.Context, accepted net.Conn) context.Context {
	c := connOf(accepted)
	ctx := context.WithValue(c.closed, connKey{}, c)
	return httpio.WithClaim(ctx, func(account string) { c.all.claim(c, account) })
}

func noteState(accepted net.Conn, state http.ConnState) {
	c := connOf(accepted)
	switch state {
	case http.StateActive:
		c.serving.Store(true)
	case http.StateIdle:
		c.chargeHeaders(0)
		c.headerRead.Store(0)
		c.headerLines.Store(0)
		c.deadlinesLeft.Store(2)
		c.serving.Store(false)
		c.all.unclaim(c, true)
	case http.StateClosed:
		c.all.ended(c)
	}
}

// counted replaces the estimate of a request's headers with their size, and ends its claim on the connection with its handler.
func counted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(connKey{}).(*conn)
		c.chargeHeaders(headerBytes(r))
		defer c.all.unclaim(c, false)
		next.ServeHTTP(w, r)
	})
}

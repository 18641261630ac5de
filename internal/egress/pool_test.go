package egress

import (
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

// closeRecorder is a connection that can only be closed.
type closeRecorder struct {
	net.Conn
	closed chan time.Time
}

func (c closeRecorder) Close() error { c.closed <- time.Now(); return nil }

func TestIdleConnectionsAreBoundedInNumberAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := newPool(2), time.Now()
		put := func(host string) chan time.Time {
			closed := make(chan time.Time, 1)
			p.put(newConn(route{target: target{host: host}}, closeRecorder{closed: closed}))
			return closed
		}
		a, b := put("a"), put("b")
		time.Sleep(10 * time.Second)
		c := put("c")
		for i, want := range []time.Duration{10 * time.Second, idleTimeout, idleTimeout + 10*time.Second} {
			if got := (<-[]chan time.Time{a, b, c}[i]).Sub(start); got != want {
				t.Errorf("connection %d closed after %s, want %s", i, got, want)
			}
		}
		before := put("a")
		p.close()
		if after := put("a"); len(before) != 1 || len(after) != 1 || len(p.byRoute) != 0 {
			t.Error("a closed pool holds a connection")
		}
	})
}

func TestAFarewellOnAnIdleConnectionIsNotTakenForAnAnswer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an idle socket cannot be inspected here")
	}
	idle, said := make(chan struct{}), make(chan struct{})
	w := serveWire(t, func(p peer) {
		p.receive()
		p.send(okAnswer)
		if p.number == 1 {
			<-idle
			p.send("HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")
			close(said)
		}
	})
	c := newClient(t, Options{})
	c.Post(request(w.url))
	if !quiet(c.idle.oldest().socket) {
		t.Error("a sound connection was taken for dead")
	}
	c.idle.oldest().idleSince = time.Now().Add(-time.Second)
	close(idle)
	<-said
	if a := c.Post(request(w.url)); a.Status != 200 {
		t.Errorf("got %+v", a)
	}
}

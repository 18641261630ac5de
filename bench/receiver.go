package main

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"time"
)

var (
	signingKey    = []byte("the signing key of the benchmark")
	signingSecret = "whsec_" + base64.StdEncoding.EncodeToString(signingKey)
)

const (
	// verifyEvery is the share of deliveries whose signature is checked.
	verifyEvery = 64
	slowAnswer  = 100 * time.Millisecond
)

// receiver answers 200: at /slow after a wait, and at /hang never. /refuse answers 410, and /fail 500.
// /flaky fails one request in three, and hangs on one in two hundred. /moved redirects, and /drip is a file that never ends.
type receiver struct {
	url, tlsURL string
	// root is the PEM that tlsURL's certificate is trusted by.
	root  []byte
	tally atomic.Pointer[tally]
}

func newReceiver() *receiver {
	// Only the certificate is wanted of this server.
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	plain := must(net.Listen("tcp", "127.0.0.1:0"))
	secure := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: borrowed.TLS.Certificates}))
	r := &receiver{
		url: "http://" + plain.Addr().String(), tlsURL: "https://" + secure.Addr().String(),
		root: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw}),
	}
	for _, l := range []net.Listener{plain, secure} {
		go func() {
			for {
				go r.serve(must(l.Accept()))
			}
		}()
	}
	return r
}

func (r *receiver) serve(c net.Conn) {
	defer c.Close()
	ok := []byte("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
	var m message
	reader := bufio.NewReader(c)
	for m.read(reader) == nil {
		answer := ok
		path := m.head[len("POST "):]
		flaky := bytes.HasPrefix(path, []byte("/flaky"))
		switch {
		case bytes.HasPrefix(path, []byte("/hang")), flaky && rand.IntN(200) == 0:
			_, _ = io.Copy(io.Discard, reader) // until the sender gives up
			return
		case bytes.HasPrefix(m.head, []byte("GET /drip")):
			drip(c)
			return
		case bytes.HasPrefix(path, []byte("/moved")):
			answer = []byte("HTTP/1.1 302 Found\r\nLocation: /éabcdefgh\r\nContent-Length: 0\r\n\r\n")
		case bytes.HasPrefix(path, []byte("/refuse")):
			answer = []byte("HTTP/1.1 410 Gone\r\nContent-Length: 0\r\n\r\n")
		case bytes.HasPrefix(path, []byte("/fail")), flaky && rand.IntN(3) == 0:
			answer = []byte("HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n")
		case bytes.HasPrefix(path, []byte("/slow")):
			time.Sleep(slowAnswer)
			fallthrough
		default:
			r.tally.Load().count(&m)
		}
		if _, err := c.Write(answer); err != nil {
			return
		}
	}
}

// drip sends the start of a file, and then a byte a second until the connection breaks.
func drip(c net.Conn) {
	_, err := c.Write(append([]byte("HTTP/1.1 200 OK\r\nContent-Length: 100000000\r\n\r\n"), prose(20<<10)...))
	for err == nil {
		time.Sleep(time.Second)
		_, err = c.Write([]byte("a"))
	}
}

// tally counts the deliveries of one load. Each event's data holds its number as "mark".
type tally struct {
	began time.Time
	// copies is how many deliveries an event should make, and copyOf tells them apart.
	copies int
	copyOf func(*message) int
	// arrived has each delivery's time since began.
	arrived []atomic.Int64

	received, repeated, verified, forged atomic.Int64
}

func (r *receiver) expect(events, copies int, copyOf func(*message) int) *tally {
	t := &tally{began: time.Now(), copies: copies, copyOf: copyOf, arrived: make([]atomic.Int64, events*copies)}
	r.tally.Store(t)
	return t
}

// byPath tells apart the endpoints /0, /1 and so on.
func byPath(m *message) int { return number(m.head, "POST /") }

func (t *tally) count(m *message) {
	mark := number(m.body, `"mark":`)
	if mark == 0 {
		return // an event that only prepares the store
	}
	i := (mark-1)*t.copies + t.copyOf(m)
	if i >= len(t.arrived) || !t.arrived[i].CompareAndSwap(0, int64(time.Since(t.began))) {
		t.repeated.Add(1)
		return
	}
	if signature := between(m.head, "\nwebhook-signature: v1,", '\r'); i%verifyEvery == 0 && len(signature) > 0 {
		mac := hmac.New(sha256.New, signingKey)
		fmt.Fprintf(mac, "%s.%s.%s", between(m.head, "\nwebhook-id: ", '\r'), between(m.head, "\nwebhook-timestamp: ", '\r'), m.body)
		if base64.StdEncoding.EncodeToString(mac.Sum(nil)) == string(signature) {
			t.verified.Add(1)
		} else {
			t.forged.Add(1)
		}
	}
	t.received.Add(1)
}

// wait returns the deliveries per second once all have come. Any that is missing, repeated or badly signed ends the run.
func (t *tally) wait(signed bool) float64 {
	const patience = 30 * time.Second
	want := int64(len(t.arrived))
	var seen int64
	since := time.Now()
	for seen < want && time.Since(since) < patience {
		if now := t.received.Load(); now > seen {
			seen = now
			since = time.Now()
		}
		time.Sleep(10 * time.Millisecond)
	}
	if missing := want - t.received.Load(); missing > 0 || t.repeated.Load() > 0 || t.forged.Load() > 0 || signed && t.verified.Load() == 0 {
		failf("of %d deliveries %d are missing and %d repeated; %d signatures verified and %d did not",
			want, missing, t.repeated.Load(), t.verified.Load(), t.forged.Load())
	}
	var last int64
	for i := range t.arrived {
		last = max(last, t.arrived[i].Load())
	}
	return float64(want) / time.Duration(last).Seconds()
}

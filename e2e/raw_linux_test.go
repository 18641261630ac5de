package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// rawClient is one connection, on which a test says how much of a request is sent, and when.
type rawClient struct {
	*net.TCPConn
	reader *bufio.Reader
	key    string
}

func dial(t *testing.T, as servertest.Caller) *rawClient {
	t.Helper()
	conn := must(net.Dial("tcp", strings.TrimPrefix(as.URL(), "http://")))(t).(*net.TCPConn)
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(2 * patience))
	return &rawClient{conn, bufio.NewReader(conn), as.Key}
}

// chunked is the length of a body that does not announce one.
const chunked = -1

// send writes a request's head and the start of its body. A refusal may cut that short, and is seen in the answer.
func (c *rawClient) send(route string, length int, body string, headers ...string) {
	framing := fmt.Sprint("Content-Length: ", length)
	if length == chunked {
		framing = "Transfer-Encoding: chunked"
	}
	head := append([]string{route + " HTTP/1.1", "Host: test", "Authorization: Bearer " + c.key, framing}, headers...)
	_, _ = io.WriteString(c, strings.Join(head, "\r\n")+"\r\n\r\n")
	_, _ = io.WriteString(c, body)
}

// answer returns the status 0 and the error if there is none.
func (c *rawClient) answer() (status int, body string) {
	resp, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

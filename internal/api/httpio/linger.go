package httpio

import (
	"io"
	"net/http"
	"time"
)

const (
	// drainedByServer is how much of an unread body net/http reads itself.
	drainedByServer = 256 << 10
	// lingerIdle ends the reading of a refused body that has stopped coming.
	lingerIdle = 2 * time.Second
	// lingerBytesPerSecond is for all refused bodies together, so that they cost a few percent of a core at most.
	lingerBytesPerSecond = 64 << 20
)

// linger sends a refusal, and then drops the rest of the body for up to --client-timeout. Many clients
// read nothing before they have sent everything, and would see a reset connection in place of the refusal.
func (c *Call) linger() {
	refused := c.answer.status >= http.StatusBadRequest && c.answer.status != http.StatusRequestTimeout
	large := c.ContentLength < 0 || c.ContentLength > drainedByServer
	control := http.NewResponseController(c.W)
	if !refused || !large || control.Flush() != nil {
		return
	}
	end := time.Now().Add(c.router.clientTimeout)
	for time.Now().Before(end) {
		_ = control.SetReadDeadline(time.Now().Add(lingerIdle)) // on a broken connection the read says so
		n, err := io.CopyN(io.Discard, c.Body, lingerStep)
		if err != nil || c.router.lingering.WaitN(c.Context(), int(n)) != nil {
			return
		}
	}
}

const lingerStep = 32 << 10

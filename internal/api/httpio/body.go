package httpio

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Limit is the most that a request's body may hold, and the flag that sets it.
type Limit struct {
	Size config.Size
	// Spare bytes are allowed on top, for what surrounds the limited value.
	Spare int64
	Flag  string
}

func (l Limit) bytes() int64 { return int64(l.Size) + l.Spare }

// DataLimit suits a body that holds n values of --max-data-size.
func (c *Call) DataLimit(n int64) Limit {
	size := c.router.limits.MaxDataSize
	return Limit{Size: size, Spare: (n-1)*int64(size) + 256<<10, Flag: "--max-data-size"}
}

// Stream returns the request's body. Its errors are refusals that name their cause.
func (c *Call) Stream(limit Limit) (io.Reader, error) {
	b := c.body
	if b == nil {
		b = &body{r: c.Body, control: http.NewResponseController(c.W), timeout: c.router.clientTimeout}
		c.body = b
	}
	b.limit = limit
	b.left = limit.bytes() - int64(len(b.peeked))
	if c.ContentLength > limit.bytes() {
		return nil, b.tooLarge()
	}
	if encoding := c.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Encoding", "compressed requests are not read; send the body as it is")
	}
	if c.Body == http.NoBody {
		b.err = io.EOF
	}
	return b, nil
}

type body struct {
	r       io.Reader
	control *http.ResponseController
	// timeout ends a body that has stopped coming. A slow but steady one may take as long as it needs.
	timeout time.Duration
	limit   Limit
	left    int64
	// peeked is a start that has been read, and is given out again.
	peeked []byte
	// err stays once set. net/http clears the read deadline at the body's end, and a new one would cut a long poll short.
	err error
}

func (b *body) tooLarge() error {
	return problem.TooLarge(problem.BodyField, b.limit.Size, b.limit.Flag)
}

func (b *body) Read(p []byte) (n int, err error) {
	if len(b.peeked) > 0 {
		n = copy(p, b.peeked)
		b.peeked = b.peeked[n:]
		return n, nil
	}
	if b.err != nil {
		return 0, b.err
	}
	_ = b.control.SetReadDeadline(time.Now().Add(b.timeout)) // on a broken connection the read says so
	n, err = b.r.Read(p)
	b.left -= int64(n)
	switch {
	case b.left < 0:
		n = 0
		b.err = b.tooLarge()
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = problem.New(http.StatusRequestTimeout, "", "no more of the body came for %s (--client-timeout); send the request again", b.timeout)
	case err != nil && !errors.Is(err, io.EOF):
		b.err = errCutOff
	default:
		b.err = err
	}
	return n, b.err
}

var errCutOff = problem.Malformed("the body was cut off before its end; send the request again")

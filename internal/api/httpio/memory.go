package httpio

import (
	"bytes"
	"context"
	"io"
	"math/bits"
	"net/http"
	"sync"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/fair"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	// freeMemory is what any request may use without asking, so that small ones never wait for large ones.
	freeMemory = 16 << 10
	// bodyCopies is how often a body is in memory at once: as it came, decoded, and in a row or an answer.
	bodyCopies = 3
)

var errNoMemory = problem.New(http.StatusServiceUnavailable, "", "too many large requests or waits are under way (--max-request-memory); try again")

// memory is --max-request-memory, in two parts. Waits are always there, so in one
// pool with them a body that needs all of it would never have its turn.
type memory struct {
	// content is for bodies and answers, and the buffers of uploads and downloads.
	content      *fair.Pool
	contentBytes int64
	waits        *fair.Pool
}

func newMemory(size config.Size) memory {
	forWaits := int64(size) / 4
	forContent := int64(size) - forWaits
	return memory{content: fair.NewPool(forContent), contentBytes: forContent, waits: fair.NewPool(forWaits)}
}

// owner is whose share a call draws on. All who have shown no key are one.
func (c *Call) owner() string { return string(c.Who.Role) + " " + c.Who.Account }

// take waits for units of a pool, for up to --client-timeout.
func (c *Call) take(pool *fair.Pool, owner string, units int64, refusal error) error {
	ctx, cancel := context.WithTimeoutCause(c.Context(), c.router.clientTimeout, refusal)
	defer cancel()
	return pool.Take(ctx, owner, units)
}

// reserve waits until the call has so many bytes of memory. It first gives back
// what it has, since calls that each kept a part could wait on one another for ever.
func (c *Call) reserve(bytes int64) error {
	c.ReleaseMemory()
	if bytes < freeMemory {
		return nil
	}
	owner := c.owner()
	err := c.take(c.router.memory.content, owner, bytes, errNoMemory)
	if err == nil {
		c.reserved = bytes
		c.reservedBy = owner
	}
	return err
}

// ReleaseMemory says that the call no longer has a body or an answer in memory.
func (c *Call) ReleaseMemory() {
	if c.reserved > 0 {
		c.router.memory.content.Give(c.reservedBy, c.reserved)
		c.reserved = 0
	}
}

// keep notes that n more bytes of the body are in memory. Once they are many it waits
// for room for the most that they could become, which the call then has until it ends.
func (c *Call) keep(n, most int64) error {
	wasSmall := c.kept < freeMemory
	c.kept += n
	if !wasSmall || c.kept < freeMemory {
		return nil
	}
	if c.ContentLength > 0 {
		most = min(most, c.ContentLength)
	}
	// The copies are left out where they would keep a large body from ever fitting beside others.
	withCopies := min(bodyCopies*most, c.router.memory.contentBytes/16)
	return c.reserve(c.reserved + max(most, withCopies))
}

// KeepAnswer takes room for an answer that has been built, which a slow client would keep in memory, and ends the call's turn.
// It does not wait, since the answer is in memory already. It refuses only a call that has a turn, which is safe to repeat.
func (c *Call) KeepAnswer(size int) error {
	refusable := c.turn != nil && !c.accepted
	c.chargeBytes(max(size, c.readBytes))
	c.EndTurn()
	missing := int64(size) - c.reserved
	if missing < freeMemory {
		return nil
	}
	if c.reserved == 0 {
		c.reservedBy = c.owner()
	}
	switch {
	case c.router.memory.content.TryTake(c.reservedBy, missing):
		c.reserved += missing
	case refusable:
		c.ReleaseMemory()
		return errNoMemory
	}
	return nil
}

// MayBeLarge reports whether the body may need its share of memory.
func (c *Call) MayBeLarge() bool { return c.ContentLength < 0 || c.ContentLength >= freeMemory }

// whole returns r once there is room to read it whole. Only its start can show that one of unknown length needs none.
func (c *Call) whole(r io.Reader, length, most int64) (io.Reader, error) {
	if length >= 0 {
		return r, c.keep(length, most)
	}
	start, err := io.ReadAll(io.LimitReader(r, freeMemory))
	if err != nil {
		return nil, err
	}
	return io.MultiReader(bytes.NewReader(start), r), c.keep(int64(len(start)), most)
}

// buffers has a pool for each power of two up to 1 MiB. With one pool, a small request could take a large buffer, which nothing would count.
var buffers [21]sync.Pool

// getBuffer returns an empty buffer of at least some size, and seldom over twice that.
func getBuffer(size int) *bytes.Buffer {
	class := bits.Len(uint(size - 1))
	if class >= len(buffers) {
		return bytes.NewBuffer(make([]byte, 0, size))
	}
	if buf, ok := buffers[class].Get().(*bytes.Buffer); ok {
		return buf
	}
	return bytes.NewBuffer(make([]byte, 0, 1<<class))
}

func putBuffer(buf *bytes.Buffer) {
	class := bits.Len(uint(buf.Cap())) - 1
	if class < len(buffers) {
		buf.Reset()
		buffers[class].Put(buf)
	}
}

// ReadBody calls use with the whole body, which is valid until it returns.
func (c *Call) ReadBody(limit Limit, use func(body []byte) error) error {
	body, err := c.Stream(limit)
	if err == nil {
		body, err = c.whole(body, c.ContentLength, limit.bytes())
	}
	if err != nil {
		return err
	}
	buf := getBuffer(int(max(c.ContentLength, 0)) + bytes.MinRead)
	defer putBuffer(buf)
	if _, err := buf.ReadFrom(body); err != nil {
		return err
	}
	if buf.Len() >= freeMemory {
		// Decoding can take ten times the body's size.
		if err := c.TakeTurn(); err != nil {
			return err
		}
		defer c.EndTurn()
		c.chargeBytes(buf.Len())
	}
	return use(buf.Bytes())
}

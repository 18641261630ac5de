package httpio

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/problem"
)

// freeMemory is what any request may hold without asking, so that small ones never wait for large ones.
const freeMemory = 64 << 10

// memory shares --max-request-memory among the callers whose bodies or answers are held whole.
// A request takes all that it may need at once: those that each held a part could wait on one another for ever.
type memory struct {
	mu    sync.Mutex
	total int64
	held  map[string]int64
	// released is closed, and replaced, whenever some is given back.
	released chan struct{}
}

// take refuses a caller who would then hold more than is left free, so some is always left for the next.
// A refusal is a channel that says when to ask again. A request that is alone always passes.
func (m *memory) take(caller string, n, limit int64) (refused <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.total > 0 && m.held[caller]+n > limit-m.total-n {
		return m.released
	}
	m.total += n
	m.held[caller] += n
	return nil
}

func (m *memory) give(caller string, n int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total -= n
	if m.held[caller] -= n; m.held[caller] == 0 {
		delete(m.held, caller)
	}
	close(m.released)
	m.released = make(chan struct{})
}

// keep notes that n more bytes of the body are in memory. Once they are many it waits
// for room for the most that they could become, which the call then has until it ends.
func (c *Call) keep(n, most int64) error {
	if c.kept += n; c.kept < freeMemory || c.release != nil {
		return nil
	}
	if c.ContentLength > 0 {
		most = min(most, c.ContentLength)
	}
	patience := time.After(c.router.Config.ClientTimeout)
	for {
		refused := c.take(most)
		if refused == nil {
			return nil
		}
		select {
		case <-refused:
		case <-c.Context().Done():
			return c.Context().Err()
		case <-patience:
			return errNoMemory
		}
	}
}

var errNoMemory = problem.New(http.StatusServiceUnavailable, "", "too many large requests are under way (--max-request-memory); try again")

func (c *Call) take(n int64) (refused <-chan struct{}) {
	caller := string(c.Who.Role) + " " + c.Who.Account // all who have shown no key are one
	if refused = c.router.memory.take(caller, n, int64(c.router.Config.Limits.MaxRequestsHeld)); refused == nil {
		c.release = func() { c.router.memory.give(caller, n) }
	}
	return refused
}

// KeepAnswer takes room for a large answer, which a slow client would keep in memory. It does not wait,
// since the answer is made already, and refuses only a GET, which has changed nothing.
func (c *Call) KeepAnswer(size int) error {
	if size >= freeMemory && c.Method == http.MethodGet && c.release == nil && c.take(int64(size)) != nil {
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

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// ReadBody calls use with the whole body, which is valid until it returns.
func (c *Call) ReadBody(limit Limit, use func(body []byte) error) error {
	body, err := c.Stream(limit)
	if err == nil {
		body, err = c.whole(body, c.ContentLength, limit.bytes())
	}
	if err != nil {
		return err
	}
	buf := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buf)
	buf.Reset()
	buf.Grow(int(max(c.ContentLength, 0)) + bytes.MinRead)
	if _, err := buf.ReadFrom(body); err != nil {
		return err
	}
	return use(buf.Bytes())
}

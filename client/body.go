package client

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// body is a request's content, in parts. It streams, and can be sent again if every part can seek.
type body struct {
	parts []io.Reader
	// marks are where the parts begin that can seek.
	marks []mark
	// size is that of those parts together.
	size int64
}

type mark struct {
	io.Seeker
	start int64
}

func newBody(parts ...io.Reader) *body {
	b := &body{parts: parts}
	for _, part := range parts {
		seeker, ok := part.(io.Seeker)
		if !ok {
			continue
		}
		// A pipe or a terminal has the method, and fails here.
		start, err := seeker.Seek(0, io.SeekCurrent)
		if err != nil {
			continue
		}
		end, err := seeker.Seek(0, io.SeekEnd)
		if err != nil {
			continue
		}
		b.marks = append(b.marks, mark{seeker, start})
		b.size += end - start
	}
	return b
}

func (b *body) rewindable() bool { return len(b.marks) == len(b.parts) }

// attach makes b the body of req. After detach, the content is the caller's again.
func (b *body) attach(req *http.Request) (detach func(), err error) {
	for _, m := range b.marks {
		_, err := m.Seek(m.start, io.SeekStart)
		if err != nil {
			return nil, err
		}
	}
	all := io.MultiReader(b.parts...)
	if !b.rewindable() || b.size > 1<<20 {
		// A refusal then comes before the upload, not as a connection cut during it.
		req.Header.Set("Expect", "100-continue")
	}
	if !b.rewindable() {
		req.Body = io.NopCloser(all)
		return func() {}, nil
	}
	req.ContentLength = b.size
	switch {
	case b.size == 0:
		return func() {}, nil
	case b.size <= 64<<10:
		// net/http writes a body that it knows to be in memory in one packet with the headers.
		data := make([]byte, b.size)
		_, err := io.ReadFull(all, data)
		req.Body = io.NopCloser(bytes.NewReader(data))
		return func() {}, err
	}
	loan := &loan{r: all}
	req.Body = io.NopCloser(loan)
	return loan.end, nil
}

// loan lends a reader to net/http, which may go on reading after it has
// returned an answer, and so would race with the rewind for the next try.
type loan struct {
	mu sync.Mutex
	r  io.Reader
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.r == nil {
		return 0, io.ErrClosedPipe
	}
	return l.r.Read(p)
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.r = nil
}

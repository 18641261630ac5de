package client

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

// body is a request's content between an optional head and tail. It streams,
// and can be sent again if the content can seek.
type body struct {
	head, tail []byte
	content    io.Reader
	// seeker is nil for content that can be read only once.
	seeker      io.Seeker
	start, size int64
}

func newBody(head []byte, content io.Reader, tail []byte) *body {
	b := &body{head: head, content: content, tail: tail}
	s, ok := content.(io.Seeker)
	if !ok {
		return b
	}
	// A pipe or a terminal has the method, and fails here.
	start, err := s.Seek(0, io.SeekCurrent)
	if err != nil {
		return b
	}
	if end, err := s.Seek(0, io.SeekEnd); err == nil {
		b.seeker, b.start, b.size = s, start, end-start
	}
	return b
}

// attach makes b the body of req. After detach, the content is the caller's again.
func (b *body) attach(req *http.Request) (detach func(), err error) {
	all := io.MultiReader(bytes.NewReader(b.head), b.content, bytes.NewReader(b.tail))
	if b.seeker == nil || b.size > 1<<20 {
		// A refusal then comes before the upload, not as a connection cut during it.
		req.Header.Set("Expect", "100-continue")
	}
	if b.seeker == nil {
		req.Body = io.NopCloser(all)
		return func() {}, nil
	}
	if _, err := b.seeker.Seek(b.start, io.SeekStart); err != nil {
		return nil, err
	}
	req.ContentLength = int64(len(b.head)+len(b.tail)) + b.size
	switch {
	case req.ContentLength == 0:
		return func() {}, nil
	case req.ContentLength <= 64<<10:
		// net/http writes a body that it knows to be in memory in one packet with the headers.
		data := make([]byte, req.ContentLength)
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

package httpio

import (
	"bufio"
	"errors"
	"io"
	"mime/multipart"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// maxPartHeader bounds a part's headers, its name and its file's name among them. The multipart reader alone allows 10 MiB.
const maxPartHeader = 8 << 10

var errLongPartHeader = problem.Malformed("a part of the form has more than %d KiB of headers; shorten its name or its file's name", maxPartHeader>>10)

// parts reads a form's parts, and stops feeding the multipart reader when their headers go on too long.
type parts struct {
	body   io.Reader
	reader *multipart.Reader
	// inHeader says that a part's headers are being read, and headerLeft how many more bytes they may take.
	inHeader   bool
	headerLeft int
}

func newParts(body io.Reader, boundary string) *parts {
	p := &parts{body: strictEnd(body)}
	p.reader = multipart.NewReader(p, boundary)
	return p
}

func (p *parts) next() (*part, error) {
	p.inHeader = true
	p.headerLeft = maxPartHeader
	raw, err := p.reader.NextPart()
	p.inHeader = false
	if p.headerLeft < 0 {
		return nil, errLongPartHeader
	}
	if err != nil {
		return nil, err
	}
	return newPart(raw)
}

func (p *parts) Read(b []byte) (int, error) {
	if !p.inHeader {
		return p.body.Read(b)
	}
	if p.headerLeft <= 0 {
		p.headerLeft = -1
		return 0, errLongPartHeader
	}
	n, err := p.body.Read(b[:min(len(b), p.headerLeft)])
	p.headerLeft -= n
	return n, err
}

// strictEnd makes the end of a body an error. The multipart reader would take a
// plain EOF among a part's headers for the end of the form, and drop the rest unseen.
// The line end is for a closing boundary that has none.
func strictEnd(body io.Reader) io.Reader {
	return io.MultiReader(body, strings.NewReader("\r\n"), cutShort{})
}

type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// partReader tells the client's faults from those of the disk that the part is copied to.
type partReader struct{ io.Reader }

func (r partReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader returns EOF bare
		err = malformedForm(err)
	}
	return n, err
}

func malformedForm(err error) error {
	switch {
	case problem.As(err) != nil:
		return err
	case errors.Is(err, bufio.ErrBufferFull):
		return problem.Malformed("the multipart body does not start with the boundary given in Content-Type; let the HTTP client set that header")
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return problem.Malformed("the multipart body ends before its closing boundary: it was cut off, or its boundary is not the one in Content-Type")
	}
	return problem.Malformed("the multipart body cannot be read: %.200s", strings.ToValidUTF8(err.Error(), "?"))
}

package egress

import (
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ringback-dev/ringback/internal/support/filename"
)

// Served is a file as a server has begun to send it. It reads as the answer's body, undecoded.
type Served struct {
	io.ReadCloser
	// Name is from the answer's Content-Disposition, or "". Path is that of the URL that the redirects ended at.
	Name, Path string
	encoding   string
}

func newServed(resp *http.Response, u *URL) *Served {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // one that cannot be read names nothing
	return &Served{
		ReadCloser: resp.Body,
		Name:       filename.Decode(params["filename"]),
		Path:       u.Path(),
		encoding:   strings.ToLower(strings.Join(resp.Header.Values("Content-Encoding"), ", ")),
	}
}

// gzipExtensions are those of files that are gzip themselves. Servers often give that as their Content-Encoding.
var gzipExtensions = []string{".gz", ".tgz", ".svgz"}

// Decoded returns the file itself, which will be called name. The caller bounds its size.
func (s *Served) Decoded(name string) (io.Reader, error) {
	switch s.encoding {
	case "", "identity", "none", "binary", "utf-8", "utf8", "aws-chunked":
		// The last five are no encodings of the body. Object stores repeat whatever an uploader has put in the header.
		return s, nil
	case "gzip", "x-gzip":
		if slices.ContainsFunc(gzipExtensions, func(e string) bool { return strings.HasSuffix(strings.ToLower(name), e) }) {
			return s, nil
		}
		unzipped, err := gzip.NewReader(s)
		return gunzipped{unzipped}, explainGzip(err)
	}
	return nil, failf("the server sent it with Content-Encoding: %s; serve it as it is, or with gzip", quote(s.encoding))
}

type gunzipped struct{ io.Reader }

func (g gunzipped) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err == io.EOF {
		return n, err
	}
	return n, explainGzip(err)
}

func explainGzip(err error) error {
	if _, explained := errors.AsType[*failure](err); explained || err == nil {
		return err
	}
	return failf("the server says Content-Encoding: gzip, but what it sent is not whole gzip")
}

// hasFile reports whether an answer's body is the whole file.
func hasFile(status int) bool {
	switch status {
	case http.StatusAccepted, http.StatusNoContent, http.StatusResetContent, http.StatusPartialContent:
		return false
	}
	return status/100 == 2
}

// refusal is an answer with no file.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return statusText(r.status) }

func refusalOf(resp *http.Response, u *URL) error {
	delay, date := ParseRetryAfter(resp.Header.Get("Retry-After"))
	if !date.IsZero() {
		delay = max(time.Until(date), 0)
	}
	r := &refusal{resp.StatusCode, delay}
	return &failure{text: u.authority + " answered " + r.Error(), cause: r}
}

// MayPass reports whether a download that failed is worth another try, and how long its server has asked for first.
func MayPass(err error) (retryAfter time.Duration, ok bool) {
	if r, answered := errors.AsType[*refusal](err); answered {
		passing := []int{
			http.StatusAccepted, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		}
		return r.retryAfter, slices.Contains(passing, r.status)
	}
	return 0, errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

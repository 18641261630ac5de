package verifier

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
)

// Request is a saved webhook.
type Request struct {
	Header http.Header
	Body   []byte
}

// ParseRequest reads headers, a blank line and a body. It is more lenient than
// net/http, since people paste requests: the first line may be missing, and
// Content-Length may be that of the body before a mistake changed it.
func ParseRequest(text []byte) Request {
	r := Request{Header: http.Header{}, Body: bytes.TrimLeft(text, " \t\r\n")}
	for len(r.Body) > 0 {
		var line []byte
		line, r.Body, _ = bytes.Cut(r.Body, []byte("\n"))
		if len(bytes.TrimSpace(line)) == 0 {
			break
		}
		if name, value, ok := strings.Cut(string(line), ":"); ok {
			r.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if n, err := strconv.Atoi(r.Header.Get("Content-Length")); err == nil && 0 <= n && n < len(r.Body) && len(bytes.TrimSpace(r.Body[n:])) == 0 {
		r.Body = r.Body[:n]
	}
	return r
}

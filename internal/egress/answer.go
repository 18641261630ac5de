package egress

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Answer is what came of a [Request]. Its strings are valid UTF-8 with no NUL.
type Answer struct {
	Status     int    // 0 if none came
	Error      string // why none came, or where a redirect led; else empty
	Excerpt    string // the start of the body, readable
	RetryAfter string // the header, as sent
	TimedOut   bool   // no status came in time
}

// minSecretBytes spares the short values, such as the 2 of ?v=2, that any text may hold.
const minSecretBytes = 8

// Conceal masks the secrets that the answer repeats, as error pages and test receivers do.
func (a *Answer) Conceal(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			a.Excerpt = strings.ReplaceAll(a.Excerpt, secret, mask)
			a.Error = strings.ReplaceAll(a.Error, secret, mask)
		}
	}
	// A decoded secret need not be text, and may have matched half of a character.
	a.Excerpt = strings.ToValidUTF8(a.Excerpt, "\uFFFD")
	a.Error = strings.ToValidUTF8(a.Error, "\uFFFD")
}

func failed(err error) Answer {
	return Answer{Error: Explain(err), TimedOut: isTimeout(err)}
}

// readAnswer fails only if no status came. Once one has, it counts whatever
// becomes of the body.
func (c *Client) readAnswer(conn *conn) (answer Answer, reusable bool, err error) {
	// Closing the body would read it to its end, which may never come.
	resp, reader, err := readHead(conn) //nolint:bodyclose // see above
	if err != nil {
		return answer, false, err
	}
	answer.Status = resp.StatusCode
	if resp.StatusCode >= 300 {
		answer.RetryAfter = quote(resp.Header.Get("Retry-After"))
	}
	if resp.StatusCode/100 == 3 {
		answer.Error = "redirects are not followed: " + statusText(resp.StatusCode)
		if location := resp.Header.Get("Location"); location != "" {
			answer.Error += " with Location " + quote(redact(location))
		}
	}
	if resp.Body != http.NoBody {
		conn.allowance = c.readBytes - conn.reader.Buffered()
		answer.Excerpt = excerpt(resp.Body, c.keepBytes)
		_, err = io.Copy(io.Discard, resp.Body)
	}
	ended := err == nil && conn.readErr == nil && conn.reader.Buffered() == 0 && reader.Buffered() == 0
	return answer, ended && !resp.Close && resp.StatusCode >= 200, nil
}

// excerpt returns the start of body. Read errors only make it shorter.
func excerpt(body io.Reader, limit int) string {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	// The extra bytes complete a character that the limit would split.
	size := limit + utf8.UTFMax
	*buf = slices.Grow((*buf)[:0], size)
	n, _ := io.ReadFull(body, (*buf)[:size])
	start := (*buf)[:n]

	if bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		if unzipped, err := gzip.NewReader(io.MultiReader(bytes.NewReader(start), body)); err == nil {
			start, _ = io.ReadAll(io.LimitReader(unzipped, int64(size)))
		}
	}
	return readable(start, limit)
}

// readable returns at most limit bytes of text, with U+FFFD for whatever a
// database, a terminal or a person could not take.
func readable(b []byte, limit int) string {
	var text strings.Builder
	text.Grow(min(len(b), limit))
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' {
			r = utf8.RuneError
		}
		if text.Len()+utf8.RuneLen(r) > limit {
			break
		}
		text.WriteRune(r)
		b = b[size:]
	}
	return text.String()
}

package httpworker

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

const (
	refusalRead = 8 << 10
	messageKept = 2 << 10
)

// refusal turns any answer but a 2xx into the run's failure.
func (s *Service) refusal(resp *http.Response) *client.Failure {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, refusalRead)) // The status alone decides.
	text := strings.TrimSpace(s.headers.redact(string(body)))
	status := resp.StatusCode
	f := &client.Failure{Logs: fmt.Sprintf("the service answered %s\n%s", resp.Status, text)}

	var explanation string
	switch {
	case status == http.StatusTooManyRequests || status >= 500:
		f.Retry = true
		f.RetryAfter = retryAfter(resp.Header.Get("Retry-After"))
	case status < 400:
		f.Logs = fmt.Sprintf("the service answered %s, and no redirect is followed; give the queue the final url", resp.Status)
	case blamesJob(status):
		explanation = textfile.Head(explain(typeOf(resp), text), messageKept)
	}
	f.Message = cmp.Or(s.messages[status], explanation, defaultMessage)
	return f
}

// blamesJob reports whether a 4xx is about what the customer sent. The others are about the operator's settings.
func blamesJob(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// explain returns the sentence in a refusal's body: plain text, or the usual member of a JSON error.
func explain(mediaType, body string) string {
	if mediaType == "text/plain" {
		return body
	}
	var members map[string]jsontext.Value
	err := json.Unmarshal([]byte(body), &members)
	if err != nil {
		return ""
	}
	for _, name := range []string{"detail", "message", "error"} {
		sentence, err := jsontext.AppendUnquote(nil, members[name])
		if err == nil {
			return string(sentence)
		}
	}
	return ""
}

// retryAfter returns the seconds that a header asks for, or nil if it asks for none.
func retryAfter(header string) *float64 {
	delay, date := egress.ParseRetryAfter(header)
	if !date.IsZero() {
		delay = time.Until(date)
	}
	if delay <= 0 {
		return nil
	}
	return new(delay.Seconds())
}

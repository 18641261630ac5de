package delivery

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/oauth2"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// message is all that a body is made of. None of it ever changes, so every attempt sends the same bytes.
func message(d *store.Delivery, e *store.Event) contract.Message {
	return contract.Message{
		EventID: e.UUID(), DeliveryID: d.ID().UUID(), Account: e.Account, Type: e.Type, Subject: e.Subject,
		Time: e.At.Wire().Time, Data: e.Data,
	}
}

var requests = sync.Pool{New: func() any { return new(egress.Request) }}

// send makes one attempt.
func (s *Service) send(t *task, now time.Time) (answer egress.Answer) {
	span := s.Tracer.Continue(t.event.Trace, "send webhook", trace.SpanKindClient, now)
	if span.Recording() {
		defer func() { t.endSpan(span, answer) }()
	}
	req := requests.Get().(*egress.Request)
	defer requests.Put(req)
	token, err := t.request(req, now)
	if err != nil {
		return egress.Answer{Error: err.Error(), TimedOut: errors.Is(err, errTokenTimeout)}
	}
	if parent := span.Traceparent(); parent != "" && !slices.ContainsFunc(req.Headers, isTraceparent) {
		req.Headers = append(req.Headers, egress.Header{Name: telemetry.Header, Value: parent})
	}
	if answer = s.Egress.Post(req); answer.Excerpt != "" || answer.Error != "" {
		answer.Conceal(t.to.secretsSent(token)...)
	}
	if token != nil && answer.Status == http.StatusUnauthorized {
		t.to.tokens.forget(token)
	}
	return answer
}

// secretsSent returns what a request carries that must not reach the log.
func (to *destination) secretsSent(token *oauth2.Token) []string {
	secrets := to.url.Secrets()
	for _, h := range to.headers {
		secrets = append(secrets, h.Value[strings.LastIndexByte(h.Value, ' ')+1:]) // without a scheme such as Bearer
	}
	if token != nil {
		secrets = append(secrets, token.AccessToken)
	}
	return secrets
}

func isTraceparent(h egress.Header) bool { return strings.EqualFold(h.Name, telemetry.Header) }

// request renders and signs the delivery into req's buffers.
func (t *task) request(req *egress.Request, now time.Time) (token *oauth2.Token, err error) {
	c, to := t.contract, t.to
	keys, err := to.signerFor(c).keys(c, store.Instant(now.UnixNano()))
	if err != nil {
		return nil, err
	}
	m := message(&t.Delivery, t.event)
	*req = egress.Request{
		URL: to.url, Body: c.AppendBody(req.Body[:0], &m), Headers: req.Headers[:0],
		ConnectTimeout: c.ConnectTimeout, AnswerTimeout: c.AnswerTimeout,
	}
	req.Headers = c.AppendHeaders(req.Headers, &m, req.Body, contract.Attempt{Number: int(t.Last.Number) + 1, Time: now, Keys: keys})
	for _, h := range to.headers {
		if !c.SetsHeader(h.Name) { // an event may bring another contract than the one they were checked under
			req.Headers = append(req.Headers, h)
		}
	}
	if c.HTTPSOnly {
		if req.URL, err = egress.Parse(to.url.Raw(), true); err != nil {
			return nil, err
		}
	}
	if to.identity != nil {
		if req.Identity, err = to.identity(); err != nil {
			return nil, err
		}
	}
	if to.tokens != nil {
		if token, err = to.tokens.get(c.AnswerTimeout); err != nil {
			return nil, err
		}
		req.Headers = append(req.Headers, egress.Header{Name: "Authorization", Value: token.Type() + " " + token.AccessToken})
	}
	return token, nil
}

// conclude sets the outcome of an attempt by the contract's schedule.
func (t *task) conclude(a egress.Answer, began, now time.Time) {
	t.outcome = store.Outcome{
		Position: t.Position(), SealedURL: t.to.sealedURL,
		Progress: store.Progress{Status: wire.DeliverySucceeded, Due: store.Ended},
		Attempt: store.Attempt{
			Number: t.Last.Number + 1, At: store.Instant(began.UnixNano()), Duration: now.Sub(began),
			StatusCode: int64(a.Status), Error: a.Error, Response: a.Excerpt,
		},
	}
	if succeeded(a) {
		return
	}
	o, retry := &t.outcome, t.contract.Retry
	o.Failures = t.Failures + 1
	t.gone = a.Status == http.StatusGone && retry.GoneDisables
	delay, again := retry.Delay(int(o.Failures), rand.Float64())
	if !again || t.gone {
		o.Status = wire.DeliveryAbandoned
		return
	}
	// Retry-After only ever postpones, or a receiver could spend all its attempts in seconds.
	delay = max(delay, min(retryAfter(a.RetryAfter, now), retry.MaxRetryAfter))
	o.Status, o.Due = wire.DeliveryRetrying, store.At(now.Add(delay))
}

// abandon ends a delivery without an attempt.
func (t *task) abandon(why string) {
	t.outcome = store.Outcome{
		Position: t.Position(),
		Progress: store.Progress{Status: wire.DeliveryAbandoned, Due: store.Ended, Failures: t.Failures, Note: why, Unfiltered: t.Unfiltered},
	}
}

// skip ends a delivery whose filter has refused its event. It leaves the log.
func (t *task) skip(why skip) {
	t.skipped = why
	t.outcome = store.Outcome{Position: t.Position(), Progress: store.Progress{Due: store.Ended}}
}

// retryAfter reads the header's two forms, seconds and a date. Anything else is no wait.
func retryAfter(header string, now time.Time) time.Duration {
	if header = strings.TrimSpace(header); header == "" {
		return 0
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // too many digits give the largest value
	return time.Duration(seconds) * time.Second
}

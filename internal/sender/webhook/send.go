package webhook

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/oauth2"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

var requests = sync.Pool{New: func() any { return new(egress.Request) }}

// Send makes one attempt.
func (d *Destination) Send(m *sender.Message, now time.Time) sender.Result {
	span := d.client.Tracer.Continue(m.Event.Trace, "send webhook", trace.SpanKindClient, now)
	result := classify(d.post(m, span.Traceparent(), now))
	if span.Recording() {
		d.endSpan(span, m, result)
	}
	return result
}

func (d *Destination) post(m *sender.Message, traceparent string, now time.Time) egress.Answer {
	req := requests.Get().(*egress.Request)
	defer requests.Put(req)
	err := d.render(req, m, now)
	if err != nil {
		return egress.Answer{Error: err.Error()}
	}
	token, err := d.authenticate(req)
	if err != nil {
		return egress.Answer{Error: err.Error(), TimedOut: errors.Is(err, errTokenTimeout)}
	}
	if traceparent != "" && !slices.ContainsFunc(req.Headers, isTraceparent) {
		req.Headers = append(req.Headers, egress.Header{Name: telemetry.Header, Value: traceparent})
	}
	answer := d.client.Egress.Post(req)
	if answer.Excerpt != "" || answer.Error != "" {
		answer.Conceal(d.secretsSent(token)...)
	}
	if token != nil && answer.Status == http.StatusUnauthorized {
		d.tokens.forget(token)
	}
	return answer
}

// render writes the signed message into req, whose buffers it reuses.
func (d *Destination) render(req *egress.Request, m *sender.Message, now time.Time) error {
	c := m.Contract
	keys, err := d.signerFor(c).keys(c, now)
	if err != nil {
		return err
	}
	fields := m.Fields()
	*req = egress.Request{
		URL:            d.url,
		Body:           c.AppendBody(req.Body[:0], &fields),
		Headers:        req.Headers[:0],
		ConnectTimeout: c.ConnectTimeout,
		AnswerTimeout:  c.AnswerTimeout,
	}
	attempt := contract.Attempt{Number: int(m.Delivery.Last.Number) + 1, Time: now, Keys: keys}
	req.Headers = c.AppendHeaders(req.Headers, &fields, req.Body, attempt)
	for _, h := range d.headers {
		if !c.SetsHeader(h.Name) { // an event may bring another contract than the one they were checked under
			req.Headers = append(req.Headers, h)
		}
	}
	if c.HTTPSOnly {
		req.URL, err = egress.Parse(d.url.Raw(), true)
	}
	return err
}

// authenticate adds the destination's client certificate and OAuth 2 token, if it has them.
func (d *Destination) authenticate(req *egress.Request) (token *oauth2.Token, err error) {
	if d.identity != nil {
		req.Identity, err = d.identity()
	}
	if err != nil || d.tokens == nil {
		return nil, err
	}
	token, err = d.tokens.get(req.AnswerTimeout)
	if err != nil {
		return nil, err
	}
	req.Headers = append(req.Headers, egress.Header{Name: "Authorization", Value: token.Type() + " " + token.AccessToken})
	return token, nil
}

// secretsSent returns what a request carries that must not reach the log.
func (d *Destination) secretsSent(token *oauth2.Token) []string {
	secrets := d.url.Secrets()
	for _, h := range d.headers {
		secrets = append(secrets, h.Value[strings.LastIndexByte(h.Value, ' ')+1:]) // without a scheme such as Bearer
	}
	if token != nil {
		secrets = append(secrets, token.AccessToken)
	}
	return secrets
}

func isTraceparent(h egress.Header) bool { return strings.EqualFold(h.Name, telemetry.Header) }

func (d *Destination) endSpan(span telemetry.Span, m *sender.Message, result sender.Result) {
	failure := ""
	if result.Class != sender.Delivered {
		failure = cmp.Or(result.Detail.Error, strconv.Itoa(result.Detail.StatusCode))
	}
	span.End(failure,
		attribute.String("ringback.account", m.Delivery.Account),
		attribute.String("ringback.event.id", m.Event.String()),
		attribute.String("ringback.event.type", m.Delivery.Type),
		attribute.String("ringback.delivery.id", m.Delivery.ID().String()),
		attribute.Int64("ringback.attempt", m.Delivery.Last.Number+1),
		attribute.String("url.full", d.String()),
		attribute.Int("http.response.status_code", result.Detail.StatusCode),
	)
}

// Package httpworker works a queue by posting each job to the operator's own HTTP service.
// It owns the request, and how the answer becomes the job's outcome.
package httpworker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/trust"
	"github.com/ringback-dev/ringback/wire"
)

// defaultMessage tells a customer nothing of the operator's service.
const defaultMessage = "the job could not be processed"

var dialer = net.Dialer{Timeout: 5 * time.Second}

// Service is the service behind one queue's URL.
type Service struct {
	url       string
	fileField string
	headers   headers
	// schema is nil if the queue has none.
	schema *options.Schema
	// messages holds the customer's message for each HTTP status.
	messages  map[int]string
	transport *http.Transport
	*readiness
}

// Check finds the mistakes in a queue's settings that would fail every job.
func Check(q config.Queue) error {
	_, err := expandHeaders(q.Headers)
	return err
}

// New returns the service of a queue that has a URL. caFile may be empty.
func New(q config.Queue, caFile string, log *slog.Logger) (*Service, error) {
	headers, err := expandHeaders(q.Headers)
	if err != nil {
		return nil, err
	}
	roots, err := trust.Roots(caFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	u, err := url.Parse(q.URL)
	if err != nil {
		return nil, errors.New("url: it cannot be read")
	}
	return &Service{
		url:       q.URL,
		fileField: cmp.Or(q.FileField, config.DefaultFileField),
		headers:   headers,
		schema:    q.Schema,
		messages:  q.Errors,
		// The address is the operator's, so no guard and no proxy stand before it. Each job has a new
		// connection, since one that the service had just closed as idle would cost the job a run.
		transport: &http.Transport{DialContext: dialer.DialContext, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		readiness: newReadiness(u, log),
	}, nil
}

// Handle is the queue's [client.Handler].
func (s *Service) Handle(ctx context.Context, t *client.Task) (wire.Success, error) {
	req, stopSending, err := s.newRequest(ctx, t)
	if err != nil {
		return wire.Success{}, err
	}
	defer stopSending()
	// A transport, unlike a client, follows no redirect.
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return wire.Success{}, s.unanswered(ctx, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return wire.Success{}, s.refusal(resp)
	}
	return succeed(ctx, t, resp)
}

// unanswered returns the outcome of a request that got no answer.
func (s *Service) unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return &client.Failure{Logs: "the service had not answered"}
	}
	s.markDown()
	op, isNetwork := errors.AsType[*net.OpError](err)
	if isNetwork && op.Op == "dial" {
		return client.ErrNotReady // The service has seen nothing of the job.
	}
	return runAgain("the service did not answer", err)
}

// runAgain is the failure of a run whose job is not at fault.
func runAgain(what string, err error) error {
	return &client.Failure{Message: defaultMessage, Retry: true, Logs: what + ": " + err.Error()}
}

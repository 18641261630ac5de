package httpworker

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// newRequest returns the request for a job. stopSending ends the streaming of its files, and waits for that.
func (s *Service) newRequest(ctx context.Context, t *client.Task) (req *http.Request, stopSending func(), err error) {
	input := wire.NotNull(t.Job.Input)
	if input == nil {
		input = []byte("{}")
	}
	req, err = http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(input))
	if err != nil {
		return nil, nil, err
	}
	s.setHeaders(req, t)
	if !t.HasFile() {
		req.Header.Set("Content-Type", "application/json")
		return req, func() {}, nil
	}

	form, err := s.newForm(t)
	if err != nil {
		return nil, nil, err
	}
	body, sink := io.Pipe()
	req.Header.Set("Content-Type", form.contentType)
	req.Body = body
	req.GetBody = nil
	req.ContentLength = form.length()

	sending, cancel := context.WithCancel(ctx)
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		sink.CloseWithError(form.writeTo(sending, sink))
	}()
	return req, func() {
		cancel()
		_ = body.Close()
		<-sent
	}, nil
}

func (s *Service) setHeaders(req *http.Request, t *client.Task) {
	req.Header = s.headers.Clone()
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	req.Header.Set("User-Agent", cmp.Or(req.Header.Get("User-Agent"), "Ringback"))
	req.Header.Set(jobHeader, t.Job.ID)
	req.Header.Set(accountHeader, t.Job.Account)
	if t.Traceparent != "" {
		req.Header.Set("Traceparent", t.Traceparent)
	}
	if req.URL.User != nil && req.Header.Get("Authorization") == "" {
		password, _ := req.URL.User.Password()
		req.SetBasicAuth(req.URL.User.Username(), password)
	}
}

package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

var (
	quiet   = slog.New(slog.DiscardHandler)
	errAway = errors.New("connection refused")
	errLost = &wire.Problem{Status: 409, Detail: "the lease is lost"}
)

// script is a server with one job, whose lease is 30 seconds and time limit an
// hour. It notes each call and its time.
type script struct {
	// refuse returns the server's answer to a call that it does not accept.
	refuse   func(call string, at time.Duration) error
	cancelAt time.Duration

	began   time.Time
	mu      sync.Mutex
	claimed bool
	calls   []string
}

func (s *script) call(format string, args ...any) error {
	call, at := fmt.Sprintf(format, args...), time.Since(s.began)
	if s.refuse != nil {
		if err := s.refuse(call, at); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, fmt.Sprint(at, " ", call))
	return nil
}

func (s *script) Claim(ctx context.Context, _ string, _ int, _ time.Duration) ([]wire.Claim, error) {
	if s.claimed {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if err := s.call("claim"); err != nil {
		return nil, err
	}
	s.claimed = true
	return []wire.Claim{{Lease: "L", LeaseTerms: wire.LeaseTerms{LeaseSeconds: 30, TimeoutSeconds: 3600}}}, nil
}

func (s *script) Watch(ctx context.Context, _ string, wait time.Duration) error {
	var canceled <-chan time.Time
	if s.cancelAt > 0 {
		canceled = time.After(s.cancelAt - time.Since(s.began))
	}
	select {
	case <-canceled:
		return errLost
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *script) Input(context.Context, string) (io.ReadCloser, error) {
	return nil, &wire.Problem{Status: 404, Detail: "the job has no file"}
}

func (s *script) PutOutput(_ context.Context, _, _ string, r io.Reader) error {
	content, _ := io.ReadAll(r)
	return s.call("output of %d bytes", len(content))
}

func (s *script) Progress(context.Context, string, wire.Progress) (wire.LeaseTerms, error) {
	return wire.LeaseTerms{}, s.call("renew")
}

func (s *script) Succeed(_ context.Context, _ string, success wire.Success) (wire.Job, error) {
	if success.Output != nil {
		return wire.Job{}, s.call("succeed with %s", success.Output.Data)
	}
	return wire.Job{}, s.call("succeed")
}

func (s *script) Fail(_ context.Context, _ string, f wire.Failure) (wire.Job, error) {
	logs, _, _ := strings.Cut(f.Logs, "\n")
	return wire.Job{}, s.call("fail %s|%s|%t|%s", f.Code, f.Message, f.Retry, logs)
}

func (s *script) Release(context.Context, string) error { return s.call("release") }

func working(d time.Duration) client.Handler {
	return func(ctx context.Context, _ *client.Task) (wire.Success, error) {
		select {
		case <-time.After(d):
			return wire.Success{}, nil
		case <-ctx.Done():
			return wire.Success{}, &client.Failure{Logs: "cut short"}
		}
	}
}

func returning(s wire.Success, err error) client.Handler {
	return func(context.Context, *client.Task) (wire.Success, error) { return s, err }
}

func uploading(content string) client.Handler {
	return func(ctx context.Context, t *client.Task) (wire.Success, error) {
		return wire.Success{}, t.PutOutput(ctx, "", strings.NewReader(content))
	}
}

type badDisk struct{}

func (badDisk) ReadAt([]byte, int64) (int, error) { return 0, errors.New("bad disk") }

func refusing(prefix string, err error) func(string, time.Duration) error {
	return func(call string, _ time.Duration) error {
		if strings.HasPrefix(call, prefix) {
			return err
		}
		return nil
	}
}

func awayUntil(back time.Duration, except string) func(string, time.Duration) error {
	return func(call string, at time.Duration) error {
		if at < back && call != except {
			return errAway
		}
		return nil
	}
}

func TestWorker(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		handler  client.Handler
		refuse   func(string, time.Duration) error
		cancelAt time.Duration
		stopAt   time.Duration
		want     []string
	}{
		"a short job costs two calls": {
			handler: working(time.Millisecond),
			want:    []string{"0s claim", "1ms succeed"},
		},
		"a long job is renewed": {
			handler: working(25 * time.Second),
			want:    []string{"0s claim", "10s renew", "20s renew", "25s succeed"},
		},
		"a cancel stops the handler at once": {
			handler: working(day), cancelAt: time.Second,
			want: []string{"0s claim"},
		},
		"a refused renewal stops the handler": {
			handler: working(time.Minute), refuse: refusing("renew", errLost),
			want: []string{"0s claim"},
		},
		"the time limit fails the job with its logs": {
			handler: working(day), refuse: refusing("renew", errAway),
			want: []string{"0s claim", "1h0m0s fail timeout|the job ran past its time limit|false|cut short"},
		},
		"a stop hands the job back": {
			handler: working(day), stopAt: time.Second,
			want: []string{"0s claim", "1s release"},
		},
		"a handler that is not ready hands the job back": {
			handler: returning(wire.Success{}, fmt.Errorf("backend: %w", client.ErrNotReady)),
			want:    []string{"0s claim", "0s release"},
		},
		"an output that cannot be read is not sent again": {
			handler: func(ctx context.Context, t *client.Task) (wire.Success, error) {
				return wire.Success{}, t.PutOutput(ctx, "", io.NewSectionReader(badDisk{}, 0, 20000))
			},
			refuse: refusing("output", errAway),
			want:   []string{"0s claim", "0s fail |the worker could not process the job|false|bad disk"},
		},
		"a stop keeps finished work": {
			handler: working(0), refuse: awayUntil(3*time.Second, "claim"), stopAt: time.Second,
			want: []string{"0s claim", "3s succeed"},
		},
		"a stop does not wait long for a server that is away": {
			handler: working(0), refuse: awayUntil(time.Minute, "claim"), stopAt: time.Second,
			want: []string{"0s claim"},
		},
		"claims wait for the server": {
			handler: working(0), refuse: awayUntil(time.Minute, ""),
			want: []string{"1m0s claim", "1m0s succeed"},
		},
		"renewals wait for the server": {
			handler: working(15 * time.Second), refuse: awayUntil(12*time.Second, "claim"),
			want: []string{"0s claim", "12s renew", "15s succeed"},
		},
		"the output is sent again whole": {
			handler: uploading(strings.Repeat("text", 5000)), refuse: awayUntil(2*time.Second, "claim"),
			want: []string{"0s claim", "2s output of 20000 bytes", "2s succeed"},
		},
		"a small output goes with the success": {
			handler: uploading("text"),
			want:    []string{"0s claim", "0s succeed with text"},
		},
		"a refused output fails the job": {
			handler: uploading(strings.Repeat("text", 5000)), refuse: refusing("output", &wire.Problem{Status: 413, Detail: "too large"}),
			want: []string{"0s claim", "0s fail |too large|false|"},
		},
		"a refused result fails the job": {
			handler: working(0), refuse: refusing("succeed", &wire.Problem{Status: 413, Detail: "too large"}),
			want: []string{"0s claim", "0s fail |too large|false|"},
		},
		"a result that is not JSON fails the job": {
			handler: returning(wire.Success{Result: []byte("{")}, nil),
			want:    []string{"0s claim", "0s fail |the worker's result is not valid JSON|false|"},
		},
		"a Failure is passed on, made printable": {
			handler: returning(wire.Success{}, fmt.Errorf("page 2: %w", &client.Failure{Code: "busy", Message: "Later.", Retry: true, Logs: "\xff\x00"})),
			want:    []string{"0s claim", "0s fail busy|Later.|true|\uFFFD\uFFFD"},
		},
		"a refused Failure still ends the job": {
			handler: returning(wire.Success{}, &client.Failure{Code: "?"}), refuse: refusing("fail ?", &wire.Problem{Status: 422, Detail: "code"}),
			want: []string{"0s claim", "0s fail ||false|the server refused the worker's report: code"},
		},
		"any other error is kept from the customer": {
			handler: returning(wire.Success{}, errors.New("/srv/secret")),
			want:    []string{"0s claim", "0s fail |the worker could not process the job|false|/srv/secret"},
		},
		"a panic fails only its job": {
			handler: func(context.Context, *client.Task) (wire.Success, error) { panic("oops") },
			want:    []string{"0s claim", "0s fail |the worker could not process the job|false|panic: oops"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if c.stopAt == 0 {
					c.stopAt = 2 * time.Hour
				}
				ctx, cancel := context.WithTimeout(t.Context(), c.stopAt)
				defer cancel()
				s := &script{refuse: c.refuse, cancelAt: c.cancelAt, began: time.Now()}
				if err := (client.Worker{Queue: s, Handler: c.handler, Log: quiet}).Run(ctx); err != nil {
					t.Error(err)
				}
				if !slices.Equal(s.calls, c.want) {
					t.Errorf("calls:\n got %q\nwant %q", s.calls, c.want)
				}
			})
		})
	}
}

func TestWorkerStopsOnAWrongKey(t *testing.T) {
	s := &script{refuse: refusing("claim", &wire.Problem{Status: 401, Detail: "unknown key"})}
	err := client.Worker{Queue: s, Name: "ocr", Slots: 3, Log: quiet}.Run(t.Context())
	if client.Status(err) != 401 || !strings.Contains(err.Error(), "ocr") {
		t.Errorf("got %v", err)
	}
}

package listen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/internal/support/wait"
	"github.com/ringback-dev/ringback/wire"
)

const (
	firstPause = 250 * time.Millisecond
	maxPause   = 2 * time.Second
)

// Forwarder posts events as the server would to an endpoint.
type Forwarder struct {
	URL      string
	Contract *contract.Contract
	Key      *contract.Key
	// Attempts is how many answers but 2xx an event gets before the next one has its turn.
	Attempts int
	Report   func(Outcome)
}

// Forward returns nil once an event has had its turn. While nothing listens at
// the URL it waits, so that no event is lost while the developer's server restarts.
func (f *Forwarder) Forward(ctx context.Context, e wire.Event) error {
	if !f.Contract.Sends(e.Type) {
		f.Report(Outcome{Result: "skipped", Type: e.Type, Detail: "the contract " + f.Contract.Name + " does not send it"})
		return nil
	}
	id, err := uuid.Parse(e.ID)
	if err != nil {
		return fmt.Errorf("the feed's event %q: %w", e.ID, err)
	}
	// The delivery's id is derived, so that a repeat after a restart has the same.
	m := &contract.Message{
		EventID: id, DeliveryID: uuid.NewSHA1(id, []byte(f.URL)),
		Account: e.Account, Type: e.Type, Subject: e.Subject, Time: e.Timestamp.Time, Data: e.Data,
	}
	body := f.Contract.AppendBody(nil, m)
	name := f.Contract.EventName(e.Type)
	attempt := 1
	pause := firstPause
	waiting := false
	for {
		answer, err := f.post(ctx, m, body, attempt)
		dial, ok := errors.AsType[*net.OpError](err)
		switch {
		case err == nil:
			f.Report(Outcome{Result: "forwarded", Type: name, Detail: answer, Body: string(body)})
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case ok && dial.Op == "dial":
			if !waiting {
				f.Report(Outcome{Result: "failed", Type: name, Detail: dial.Error() + "; waiting for your server"})
			}
			waiting = true
		case attempt >= f.Attempts:
			f.Report(Outcome{Result: "failed", Type: name, Detail: fmt.Sprintf("%v; giving up after attempt %d", err, attempt), Body: string(body)})
			return nil
		default:
			f.Report(Outcome{Result: "failed", Type: name, Detail: err.Error() + "; trying again"})
			attempt++
			waiting = false
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, maxPause)
	}
}

// local neither follows redirects, as no delivery does, nor keeps connections to a server that restarts at each edit.
var local = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (f *Forwarder) post(ctx context.Context, m *contract.Message, body []byte, attempt int) (status string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.Contract.AnswerTimeout, fmt.Errorf("no answer within %v", f.Contract.AnswerTimeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Ringback"}}
	for _, h := range f.Contract.AppendHeaders(nil, m, body, contract.Attempt{Number: attempt, Time: time.Now(), Keys: []*contract.Key{f.Key}}) {
		if strings.EqualFold(h.Name, "User-Agent") {
			h.Name = "User-Agent" // or net/http would add its own
		}
		req.Header[h.Name] = []string{h.Value} // Set would respell the name
	}
	resp, err := local.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", failed.Err
	} else if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		start, _ := io.ReadAll(io.LimitReader(resp.Body, 256)) // the status is what matters
		return "", errors.New(strings.Join(strings.Fields(resp.Status+" "+textfile.Head(string(start), 200)), " "))
	}
	return resp.Status, nil
}

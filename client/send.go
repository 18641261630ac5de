package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// heldMargin is how long past its wait a held request may stay silent. Without
// a limit, a server that vanished with no reset would hold it for ever.
const heldMargin = 30 * time.Second

// call sends r and decodes the answer.
func call[T any](ctx context.Context, c *Client, r *request) (T, error) {
	var answer T
	var data []byte
	err := c.retry(ctx, r, func() (err error) {
		data, err = c.read(ctx, r)
		return err
	})
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(data, &answer, wire.Options)
	if err != nil {
		return answer, fmt.Errorf("%s %s: the answer is not Ringback's; check the server's URL: %w", r.method, r.path, err)
	}
	return answer, nil
}

// do sends r and drops the answer.
func (c *Client) do(ctx context.Context, r *request) error {
	return c.retry(ctx, r, func() error {
		_, err := c.read(ctx, r)
		return err
	})
}

// open sends r and leaves the answer's body to the caller.
func (c *Client) open(ctx context.Context, r *request) (resp *http.Response, err error) {
	err = c.retry(ctx, r, func() error {
		resp, err = c.send(ctx, r) //nolint:bodyclose // The caller closes it.
		return err
	})
	return resp, err
}

func (c *Client) retry(ctx context.Context, r *request, try func() error) error {
	if r.err != nil {
		return r.err
	}
	for n := 0; ; n++ {
		err := try()
		if err == nil || n >= c.retries || !r.mayRepeat(err) {
			return err
		}
		longest := 100 * time.Millisecond << min(n, 6)
		sleep(ctx, longest/2+rand.N(longest/2))
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
}

func (r *request) mayRepeat(err error) bool {
	if errors.Is(err, context.Canceled) || r.body != nil && !r.body.rewindable() {
		return false
	}
	switch Status(err) {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return true
	case 0, http.StatusBadGateway, http.StatusGatewayTimeout:
		op, ok := errors.AsType[*net.OpError](err)
		return r.repeatable || ok && op.Op == "dial"
	}
	return false
}

func (c *Client) read(ctx context.Context, r *request) ([]byte, error) {
	if r.held > 0 && !r.uploads {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.held+heldMargin)
		defer cancel()
	}
	resp, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// send makes one try, and turns any answer but a 2xx into a problem.
func (c *Client) send(ctx context.Context, r *request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, nil)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	req.Header = r.header.Clone()
	if c.key != "" && req.Header.Get("Authorization") == "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	if r.body != nil {
		detach, err := r.body.attach(req)
		if err != nil {
			return nil, fmt.Errorf("reading the upload: %w", err)
		}
		defer detach()
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, problem(resp)
	}
	return resp, nil
}

// problem reads a refusal, or describes one that came from a proxy or another program.
func problem(resp *http.Response) *wire.Problem {
	var p wire.Problem
	err := json.UnmarshalRead(io.LimitReader(resp.Body, 1<<20), &p)
	if err != nil || p.Detail == "" {
		p = wire.Problem{
			Title:  http.StatusText(resp.StatusCode),
			Detail: fmt.Sprintf("%s answered %s", resp.Request.URL.Redacted(), resp.Status),
		}
		to := resp.Header.Get("Location")
		if to != "" {
			p.Detail += " and points to " + to
		}
	}
	p.Status = resp.StatusCode
	return &p
}

// sleep returns after d, or sooner if ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

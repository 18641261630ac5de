package egress

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	maxRedirects           = 5
	downloadConnectTimeout = 10 * time.Second
)

// Get downloads u. It follows five redirects, each through the guard, and
// fails on an answer without the file or when the server is silent for 30 seconds; ctx
// bounds the whole, and the caller bounds the size. Its errors, and those of
// Read, are in plain words and never hold a URL's query.
func (c *Client) Get(ctx context.Context, u *URL) (*Served, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	d := &download{ctx: ctx, cancel: cancel, patience: c.stallTimeout}
	d.watchdog = time.AfterFunc(d.patience, func() {
		cancel(timeoutf("the download stalled: nothing came for %s", d.patience))
	})
	defer d.watchdog.Stop()

	served, err := c.follow(ctx, u)
	if err != nil {
		defer cancel(nil)
		return nil, d.explain(err)
	}
	d.body = served.ReadCloser
	served.ReadCloser = d
	return served, nil
}

// follow does not leave redirects to [http.Client], which would pass the
// signed query on to the next host as the Referer.
func (c *Client) follow(ctx context.Context, u *URL) (*Served, error) {
	// The first URL's rule applies to every hop.
	httpsOnly := u.httpsOnly
	for redirects := 0; ; redirects++ {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.origin+u.requestURI, nil)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept-Encoding", "identity")
		if u.authorization != "" {
			req.Header.Set("Authorization", u.authorization)
		}
		resp, err := c.roundTrip(req, u.target, downloadConnectTimeout)
		if err != nil {
			return nil, err
		}
		if hasFile(resp.StatusCode) {
			return newServed(resp, u), nil
		}
		_ = resp.Body.Close()

		if resp.StatusCode/100 != 3 || resp.Header.Get("Location") == "" {
			return nil, refusalOf(resp, u)
		}
		if redirects == maxRedirects {
			return nil, failf("%s redirected again after %d redirects; give the file's final URL", u.authority, maxRedirects)
		}
		location, err := resp.Location()
		if err != nil {
			return nil, failf("%s redirected to a malformed URL", u.authority)
		}
		next, err := Parse(location.String(), httpsOnly)
		if err != nil {
			return nil, failf("%s redirected to a URL that cannot be used: %s", u.authority, err)
		}
		if next.origin == u.origin && !next.HasCredentials() {
			next.authorization = u.authorization
		}
		u = next
	}
}

// download is a body under a watchdog, which runs only while it waits for the
// server: a slow disk is not a stall.
type download struct {
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	patience time.Duration
}

func (d *download) Read(p []byte) (int, error) {
	d.watchdog.Reset(d.patience)
	n, err := d.body.Read(p)
	d.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.explain(err)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.cancel(nil)
	return d.body.Close()
}

func (d *download) explain(err error) error {
	if d.ctx.Err() != nil {
		err = context.Cause(d.ctx)
	}
	text := Explain(err)
	if errors.Is(d.ctx.Err(), context.DeadlineExceeded) {
		text = "the download timed out before it was complete"
	}
	return &failure{text: text, timedOut: isTimeout(err), cause: err}
}

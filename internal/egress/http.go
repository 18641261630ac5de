package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

// maxTokenBytes bounds an answer to the client of [Client.HTTP].
const maxTokenBytes = 1 << 20

// HTTP returns a guarded client for libraries that need a [http.Client], such
// as golang.org/x/oauth2. It follows no redirect, and bounds the time and the
// size of an answer. [Explain] puts its errors in plain words.
func (c *Client) HTTP() *http.Client {
	return &http.Client{
		Transport:     boundedTransport{c},
		Timeout:       defaultConnectTimeout + defaultAnswerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type boundedTransport struct{ client *Client }

func (b boundedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	t, err := parseTarget(req.URL, false)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	resp, err := b.client.roundTrip(req, t, defaultConnectTimeout)
	if err != nil {
		return nil, err
	}
	resp.Body = boundedBody{http.MaxBytesReader(nil, resp.Body, maxTokenBytes)}
	return resp, nil
}

type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = failf("the answer is over %d MiB", maxTokenBytes>>20)
	}
	return n, err
}

// dialKey is the context key under which a request tells the transport how to dial.
type dialKey struct{}

type dialOrder struct {
	target  target
	timeout time.Duration
}

func (c *Client) roundTrip(req *http.Request, t target, connectTimeout time.Duration) (*http.Response, error) {
	req = req.Clone(context.WithValue(req.Context(), dialKey{}, dialOrder{t, connectTimeout}))
	if req.UserAgent() == "" {
		req.Header.Set("User-Agent", c.userAgent)
	}
	return c.transport.RoundTrip(req)
}

func (c *Client) newTransport() *http.Transport {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		order := ctx.Value(dialKey{}).(dialOrder)
		return c.dial(ctx, order.target, nil, order.timeout)
	}
	return &http.Transport{
		DialContext:    dial,
		DialTLSContext: dial,
		// The transport's pool knows nothing of httpsOnly, so it could hand a
		// request a connection that the guard would have refused it.
		DisableKeepAlives:      true,
		DisableCompression:     true, // a file arrives as it is stored
		MaxResponseHeaderBytes: maxHeadBytes,
	}
}

package httpworker_test

import (
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker/httpworker"
	"github.com/ringback-dev/ringback/wire"
)

// breakOnce cuts the first download of a job's file short.
type breakOnce struct{ broken atomic.Bool }

func (b *breakOnce) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || r.URL.Path != "/v1/lease/input" || b.broken.Load() {
		return resp, err
	}
	b.broken.Store(true)
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.LimitReader(resp.Body, 100_001), iotest.ErrReader(io.ErrUnexpectedEOF)), resp.Body}
	return resp, nil
}

func TestABrokenDownloadReachesTheServiceWhole(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("files")
		if err != nil {
			t.Error(err)
			return
		}
		_, _ = io.Copy(w, file)
	}))
	defer echo.Close()
	f := start(t, config.Queue{Runs: 1}, nil)
	network := &breakOnce{}
	key := must(f.CreateKey(f.ctx, wire.NewKey{Role: wire.RoleWorker})).Key
	remote := must(client.New(f.URL(), key, client.WithHTTPClient(&http.Client{Transport: network})))
	quiet := slog.New(slog.DiscardHandler)
	service := must(httpworker.New(config.Queue{URL: echo.URL}, "", quiet))
	go func() { _ = client.Worker{Queue: remote, Handler: service.Handle, Log: quiet}.Run(f.ctx) }()

	content := strings.Repeat(rand.Text(), 20_000)
	_, got := f.output(f.finish(f.submit("", "a.txt", content), wire.JobSucceeded).ID)
	if got != content || !network.broken.Load() {
		t.Errorf("the service got %d bytes of %d; the download broke: %t", len(got), len(content), network.broken.Load())
	}
}

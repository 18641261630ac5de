package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
)

const (
	// idleTimeout is over the minute of most load balancers, so that they close first.
	idleTimeout  = 2 * time.Minute
	drainTimeout = 20 * time.Second
)

// web is the HTTP server and its listener.
type web struct {
	server   http.Server
	listener net.Listener
	url      string
}

func listen(ctx context.Context, cfg *config.Server, log *slog.Logger) (*web, error) {
	w := &web{server: http.Server{
		// This bounds the headers, and a body that no handler reads. A handler that does read puts it off as long as more comes.
		ReadTimeout: cfg.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		ConnContext: connContext, ConnState: noteState,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
	// A client of HTTP/2 can stall an answer while its connection goes on, where no deadline here would see it.
	w.server.Protocols = new(http.Protocols)
	w.server.Protocols.SetHTTP1(true)
	scheme := "http://"
	if cfg.TLSCert != "" {
		certificate, err := loadCertificate(cfg.TLSCert, cfg.TLSKey, log)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		scheme = "https://"
		w.server.TLSConfig = &tls.Config{GetCertificate: certificate.get, GetConfigForClient: discountHello}
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	addr := l.Addr().(*net.TCPAddr)
	host := addr.IP.String()
	if addr.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	w.listener = listener{l, newConnections(cfg.Limits.MaxClientConnections), cfg.ClientTimeout}
	w.url = scheme + net.JoinHostPort(host, strconv.Itoa(addr.Port))
	return w, nil
}

// serve answers requests until ctx ends, and then lets those under way finish.
func (w *web) serve(ctx context.Context) error {
	w.server.Handler = counted(w.server.Handler)
	failed := make(chan error, 1)
	go func() {
		if w.server.TLSConfig != nil {
			failed <- w.server.ServeTLS(w.listener, "", "")
		} else {
			failed <- w.server.Serve(w.listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if w.server.Shutdown(draining) != nil {
		return w.server.Close() // what is cut off now was never acknowledged
	}
	return nil
}

func (w *web) close() error {
	if err := w.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

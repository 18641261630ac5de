package server

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

// certificateAge is how soon a renewed certificate is served.
const certificateAge = 2 * time.Second

// certificate serves the pair of files as they are now, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	loaded  time.Time
	failing bool
}

func loadCertificate(certFile, keyFile string, log *slog.Logger) (*certificate, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.load()
}

func (c *certificate) load() error {
	c.loaded = time.Now()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err == nil {
		c.current = &pair
	}
	return err
}

// get keeps the last good pair, since a renewal replaces the two files one after the other.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.loaded) < certificateAge {
		return c.current, nil
	}
	err := c.load()
	if err != nil && !c.failing {
		c.log.Warn("--tls-cert and --tls-key cannot be loaded again, so the earlier certificate is served", "error", err)
	}
	c.failing = err != nil
	return c.current, nil
}

package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/ringback-dev/ringback/client"
)

// urlFlag names the server that a command talks to.
type urlFlag struct {
	URL string `name:"url" default:"http://127.0.0.1:8470" help:"The server's URL."`
}

func (f urlFlag) connect(key string) (*client.Client, error) {
	c, err := client.New(f.URL, key)
	if err != nil {
		return nil, fmt.Errorf("check --url and --key: %w", err)
	}
	return c, nil
}

// explain adds what to do to a client's error.
func explain(c *client.Client, err error) error {
	if s := client.Status(err); s == http.StatusUnauthorized || s == http.StatusForbidden {
		return fmt.Errorf("%w; check --key or RINGBACK_KEY", err)
	}
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	advice := `start it with "ringback serve", or check --url`
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = "have this machine trust its certificate, for example with SSL_CERT_FILE"
	}
	base, _ := url.Parse(c.URL()) // The client has parsed it before.
	return fmt.Errorf("cannot reach the server at %s (%s); %s", base.Redacted(), strings.TrimSpace(failed.Err.Error()), advice)
}

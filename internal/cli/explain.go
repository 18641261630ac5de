package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ringback-dev/ringback/wire"
)

// explain adds what to do to the error of a command that talks to a server.
func explain(ctx context.Context, parsed *kong.Context, err error) error {
	has := func(name string) bool {
		return slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool { return f.Name == name })
	}
	if !has("url") {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("interrupted; what the server had accepted goes on")
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return unreachable(failed)
	}
	p, ok := errors.AsType[*wire.Problem](err)
	if !ok {
		return err
	}
	flag := strings.ReplaceAll(p.Field, "_", "-")
	switch {
	case p.Status == http.StatusUnauthorized && has("key"):
		return errors.New("the server does not accept the key, which may be mistyped, expired or revoked; check --key or RINGBACK_KEY")
	case p.Status == http.StatusForbidden && strings.Contains(p.Detail, " key"):
		return fmt.Errorf("%w; check --key or RINGBACK_KEY", err)
	case has(flag) && flag != "url": // an endpoint's url is not the server's
		return errors.New(strings.Replace(err.Error(), p.Field+":", "--"+flag+":", 1))
	case strings.HasPrefix(p.Detail, "http") && !strings.HasSuffix(err.Error(), "--url"):
		return fmt.Errorf("%w; check that --url leads to a running Ringback", err)
	}
	return err
}

func unreachable(failed *url.Error) error {
	advice := `start it with "ringback serve", or check --url`
	if _, ok := errors.AsType[*tls.CertificateVerificationError](failed); ok {
		advice = "have this machine trust its certificate, for example with SSL_CERT_FILE"
	}
	server := failed.URL
	if u, err := url.Parse(server); err == nil {
		server = u.Scheme + "://" + u.Host
	}
	return fmt.Errorf("cannot reach the server at %s (%s); %s", server, strings.TrimSpace(failed.Err.Error()), advice)
}

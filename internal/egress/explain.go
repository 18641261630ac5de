package egress

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// maxQuotedBytes bounds what an error repeats of a server's own words.
const maxQuotedBytes = 300

// A failure is an error already in plain words, fit to show to a customer.
type failure struct {
	text     string
	timedOut bool
	cause    error // for errors.Is; its text is not shown
}

func (f *failure) Error() string { return f.text }
func (f *failure) Timeout() bool { return f.timedOut }
func (f *failure) Unwrap() error { return f.cause }

func failf(format string, args ...any) error {
	return &failure{text: fmt.Sprintf(format, args...)}
}

func timeoutf(format string, args ...any) error {
	return &failure{text: fmt.Sprintf(format, args...), timedOut: true}
}

func isTimeout(err error) bool {
	t, ok := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	return ok && t.Timeout()
}

// Explain puts an error of this package's clients in plain words, without the
// request's URL or the addresses of this machine.
func Explain(err error) string {
	if err == nil {
		return ""
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f.text
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return explainCertificate(e)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the server does not speak TLS on this port"
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return lookupFailure(e.Name, e).Error()
	}
	switch {
	case errors.Is(err, context.Canceled):
		return "the request was canceled"
	case isTimeout(err):
		return "the request timed out"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return "the server reset the connection"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the server closed the connection before it had answered in full"
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		if e.Op == "remote error" {
			return explainAlert(strings.TrimPrefix(e.Err.Error(), "tls: "))
		}
		err = e.Err
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return quote(err.Error())
}

func explainCertificate(e *tls.CertificateVerificationError) string {
	leaf := e.UnverifiedCertificates[0]
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](e); ok && invalid.Reason == x509.Expired {
		if time.Now().Before(invalid.Cert.NotBefore) {
			return "the certificate is not valid until " + invalid.Cert.NotBefore.UTC().Format(time.RFC3339)
		}
		return "the certificate expired at " + invalid.Cert.NotAfter.UTC().Format(time.RFC3339)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](e); ok {
		return "the certificate is for another name, not " + wrong.Host
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](e); !ok {
		return "the certificate is not valid: " + quote(strings.TrimPrefix(e.Err.Error(), "x509: "))
	}
	if bytes.Equal(leaf.RawIssuer, leaf.RawSubject) {
		return "the certificate is self-signed; use one from a public authority, or trust it with --ca-file"
	}
	return "the certificate is signed by an unknown authority; send its intermediate certificates too, or trust the authority with --ca-file"
}

func explainAlert(alert string) string {
	switch {
	case alert == "certificate required":
		return "the server requires a client certificate"
	case strings.Contains(alert, "certificate"):
		return "the server refused the client certificate (" + alert + ")"
	}
	return "the server refused the TLS connection (" + alert + ")"
}

// lookupFailure drops the resolver's own text, which names the DNS server.
func lookupFailure(host string, err error) error {
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil, dns != nil && dns.IsNotFound:
		return failf("the name %s does not resolve: DNS has no such host", host)
	case isTimeout(err):
		return timeoutf("the name %s does not resolve: DNS did not answer in time", host)
	}
	return failf("the name %s does not resolve: the DNS lookup failed", host)
}

func statusText(code int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
}

func quote(s string) string { return readable([]byte(s), maxQuotedBytes) }

// Package webhook sends a delivery as an HTTP request: it renders and signs it, gets an OAuth 2 token, and reads the answer.
package webhook

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// MaxHeaderBytes bounds an endpoint's own headers together, and likewise its OAuth 2 token.
const MaxHeaderBytes = 16 << 10

// Client is what all destinations send through.
type Client struct {
	Egress *egress.Client
	Tracer *telemetry.Tracer
	Box    *seal.Box
}

// Settings describe an endpoint or a callback.
type Settings struct {
	URL string
	// Signer is nil for a callback that came with no secret.
	Signer            *Signer
	Headers           map[string]string
	OAuth2            *wire.OAuth2
	ClientCertificate *wire.ClientCertificate
}

// Destination is a URL that is ready to be sent to.
type Destination struct {
	client    *Client
	url       *egress.URL
	sealedURL []byte
	signer    *Signer
	// AccountSigner signs where the destination has no secret, or the contract asks for the account's.
	AccountSigner *Signer

	headers  []egress.Header
	identity func() (*egress.Identity, error) // nil if there is none
	tokens   *tokens                          // likewise
}

// Open returns the destination of some stored settings. It does little work, since it may run inside the writer.
func (c *Client) Open(s Settings) (Destination, error) {
	u, err := egress.Parse(s.URL, false)
	if err != nil {
		return Destination{}, fmt.Errorf("a stored URL: %w", err)
	}
	d := Destination{client: c, url: u, signer: s.Signer}
	if len(s.Headers) > 0 {
		for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
			d.headers = append(d.headers, egress.Header{Name: name, Value: s.Headers[name]})
		}
	}
	if pair := s.ClientCertificate; pair != nil {
		d.identity = sync.OnceValues(func() (*egress.Identity, error) { return egress.NewIdentity(pair.Certificate, pair.Key) })
	}
	if s.OAuth2 != nil {
		d.tokens = newTokens(s.OAuth2, c.Egress)
	}
	d.sealedURL, err = seal.Value(c.Box, u.Redacted())
	return d, err
}

// KeepToken takes over the OAuth 2 token of an earlier version of the destination, unless those settings have changed.
func (d *Destination) KeepToken(earlier *Destination) {
	if d.tokens != nil && earlier.tokens != nil && reflect.DeepEqual(d.tokens.settings, earlier.tokens.settings) {
		d.tokens = earlier.tokens
	}
}

// URL returns where it sends to.
func (d *Destination) URL() *egress.URL { return d.url }

// Address is the URL as it was given.
func (d *Destination) Address() string { return d.url.Raw() }

// SealedAddress is the URL with its password and query values masked, encrypted.
func (d *Destination) SealedAddress() []byte { return d.sealedURL }

func (d *Destination) String() string { return d.url.String() }

func (d *Destination) signerFor(c *contract.Contract) *Signer {
	if d.signer == nil || c.Secret == contract.SecretOfAccount {
		return d.AccountSigner
	}
	return d.signer
}

package egress

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/trust"
)

// Identity is a client certificate and its private key.
type Identity struct {
	certificate tls.Certificate
	fingerprint fingerprint
}

// A fingerprint tells certificate chains apart. It is zero for no certificate.
type fingerprint [sha256.Size]byte

// NewIdentity parses a certificate chain and its unencrypted key.
func NewIdentity(certPEM, keyPEM string) (*Identity, error) {
	certificate, err := tls.X509KeyPair([]byte(strings.TrimSpace(certPEM)), []byte(strings.TrimSpace(keyPEM)))
	if err != nil {
		return nil, fmt.Errorf("need a PEM certificate and its unencrypted PEM private key: %s", strings.TrimPrefix(err.Error(), "tls: "))
	}
	return &Identity{certificate, sha256.Sum256(slices.Concat(certificate.Certificate...))}, nil
}

func newTLSConfig(caFile string) (*tls.Config, error) {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		NextProtos:         []string{"http/1.1"},
		ClientSessionCache: tls.NewLRUClientSessionCache(1024),
		// IIS asks for a client certificate by renegotiating, once it has seen the path.
		Renegotiation: tls.RenegotiateOnceAsClient,
		// Small first records help a browser paint early; here they only add writes.
		DynamicRecordSizingDisabled: true,
	}
	var err error
	config.RootCAs, err = trust.Roots(caFile)
	return config, err
}

func (c *Client) tlsConfig(host string, id *Identity) *tls.Config {
	config := c.tls.Clone()
	config.ServerName = host
	if id != nil {
		// A resumed session carries the certificate that began it, so in the
		// shared cache one customer's identity would pass to another.
		config.ClientSessionCache = nil
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &id.certificate, nil
		}
	}
	return config
}

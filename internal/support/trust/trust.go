// Package trust owns the roots that Ringback's TLS clients trust.
package trust

import (
	"crypto/x509"
	"fmt"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// Roots returns the system's roots and those in a PEM file. With no file it returns nil, which TLS takes for the system's.
func Roots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// The shortest keys that are accepted.
const (
	minAdminKey      = 24
	minEncryptionKey = 32
)

// Default returns the settings of a server that is given none.
func Default() Server {
	var s Server
	err := kong.ApplyDefaults(&s, kong.Vars(Vars()))
	if err != nil {
		panic("config: a struct tag is wrong: " + err.Error())
	}
	return s
}

// Check returns the first mistake in the settings, named by its flag. It also trims the white space that comes along
// with a pasted key or URL. Kong would call a method named Validate itself, before the variables and the file apply.
func (s *Server) Check() error {
	for _, pasted := range []*string{&s.AdminKey, &s.EncryptionKey, &s.OTLPEndpoint, &s.NATS.URL, &s.PublicURL, &s.Proxy} {
		*pasted = strings.TrimSpace(*pasted)
	}
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	_, networksErr := s.Networks()
	return cmp.Or(
		s.validateListener(),
		checkKey("admin-key", s.AdminKey, minAdminKey),
		checkURL("public-url", s.PublicURL, "https://api.example.com"),
		checkURL("proxy", s.Proxy, "http://proxy.example.com:3128"),
		checkURL("otlp-endpoint", s.OTLPEndpoint, "http://127.0.0.1:4318"),
		s.Places.Check(),
		s.validateEncryptionKey(),
		s.NATS.validate(),
		networksErr,
		positive("client-timeout", s.ClientTimeout),
		positive("retention", s.Retention),
		positive("disable-after", s.DisableAfter),
		positive("workers", s.Workers),
		positive("job-timeout", s.JobTimeout),
		positive("job-runs", s.JobRuns),
		notNegative("job-backoff", s.JobBackoff),
		positive("node-lease", s.NodeLease),
		positive("lease", s.Lease),
		positive("fetch-timeout", s.FetchTimeout),
		s.CheckLimits(),
		s.Portal.validate(),
		s.validateCORS(),
		s.Limits.validate(),
		s.validateQueues(),
	)
}

// Networks returns AllowNetwork parsed. An address alone is a network of one.
func (s *Server) Networks() ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, text := range s.AllowNetwork {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		network, err := netip.ParsePrefix(text)
		addr, addrErr := netip.ParseAddr(text)
		if addrErr == nil {
			network, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--allow-network: %q is not a network such as 10.0.0.0/8 or 127.0.0.1/32", text)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}

func (s *Server) validateListener() error {
	_, _, err := net.SplitHostPort(s.Listen)
	if err != nil || strings.Contains(s.Listen, "/") {
		return fmt.Errorf("--listen: %q is not an address such as 127.0.0.1:8470 or :8470", s.Listen)
	}
	if (s.TLSCert == "") != (s.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together; give both or neither")
	}
	return nil
}

// Check is [Server.Check] for these settings alone.
func (s *Places) Check() error {
	for _, pasted := range []*string{&s.Database, &s.Blobs} {
		*pasted = strings.TrimSpace(*pasted)
	}
	blobs, err := url.Parse(s.Blobs)
	switch {
	case s.Data == "":
		return errors.New("--data: name a folder")
	case s.Blobs != "" && (err != nil || (blobs.Scheme != "file" || blobs.Path == "") && (blobs.Scheme != "s3" || blobs.Host == "")):
		return errors.New("--blobs: give a URL such as file:///var/lib/ringback/files or s3://bucket/prefix")
	case s.Database != "" && !strings.HasPrefix(s.Database, "postgres://") && !strings.HasPrefix(s.Database, "postgresql://"):
		return errors.New("--database: give a URL such as postgres://user:password@host/name, or leave it out for SQLite")
	}
	return nil
}

func (s *Server) validateEncryptionKey() error {
	if s.Database != "" && s.EncryptionKey == "" {
		return errors.New("--encryption-key: required with --database, the same on every node; make one with: openssl rand -hex 32")
	}
	return checkKey("encryption-key", s.EncryptionKey, minEncryptionKey)
}

func checkKey(flag, key string, least int) error {
	if key != "" && len(key) < least {
		return fmt.Errorf("--%s: it has %d characters and needs %d or more; make one with: openssl rand -hex 32", flag, len(key), least)
	}
	return nil
}

// checkURL does not repeat the URL, which may hold a password.
func checkURL(flag, text, example string) error {
	if text == "" {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.RawQuery != "" || u.Fragment != "" {
		return fmt.Errorf("--%s: give an http:// or https:// URL with no query, such as %s", flag, example)
	}
	return nil
}

func positive[T int | Size | time.Duration](flag string, value T) error {
	if value <= 0 {
		return fmt.Errorf("--%s: it must be more than 0", flag)
	}
	return nil
}

func notNegative(flag string, value time.Duration) error {
	if value < 0 {
		return fmt.Errorf("--%s: it cannot be negative", flag)
	}
	return nil
}

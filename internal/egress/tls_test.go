package egress

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// pemPair is a self-signed certificate and its key.
type pemPair struct{ cert, key string }

func selfSigned(name string, notAfter time.Time) pemPair {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Unix(0, 0), NotAfter: notAfter,
	}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return pemPair{
		encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private))),
	}
}

func valid(name string) pemPair { return selfSigned(name, time.Now().Add(time.Hour)) }

func (p pemPair) caFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, []byte(p.cert), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serveTLS serves hooks.test. It answers with the client's name and address.
func serveTLS(t *testing.T, p pemPair, auth tls.ClientAuthType) string {
	t.Helper()
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "nobody"
		if certs := r.TLS.PeerCertificates; len(certs) > 0 {
			name = certs[0].Subject.CommonName
		}
		_, _ = fmt.Fprint(w, name, " ", r.RemoteAddr)
	}))
	s.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair([]byte(p.cert), []byte(p.key)))}, ClientAuth: auth}
	s.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	s.StartTLS()
	t.Cleanup(s.Close)
	return named(s.URL, "hooks.test")
}

func TestTLSFailuresAreInPlainWords(t *testing.T) {
	good, other, expired := valid("hooks.test"), valid("other.test"), selfSigned("hooks.test", time.Unix(1e9, 0))
	c := newClient(t, Options{CAFile: pemPair{cert: good.cert + other.cert + expired.cert}.caFile(t)})
	secure := func(w *wire) string { return strings.Replace(w.url, "http:", "https:", 1) }
	for want, url := range map[string]string{
		"the certificate expired at 2001-09-09T01:46:40Z":     serveTLS(t, expired, tls.NoClientCert),
		"the certificate is self-signed":                      serveTLS(t, valid("hooks.test"), tls.NoClientCert),
		"the certificate is for another name, not hooks.test": serveTLS(t, other, tls.NoClientCert),
		"the server requires a client certificate":            serveTLS(t, good, tls.RequireAnyClientCert),
		"the server does not speak TLS":                       secure(serveWire(t, func(p peer) { p.send(okAnswer); p.hang() })),
	} {
		if a := c.Post(request(url)); a.Status != 0 || !strings.Contains(a.Error, want) {
			t.Errorf("got %+v, want %s", a, want)
		}
	}
	r := request(secure(serveWire(t, peer.hang)))
	r.ConnectTimeout = short
	if a := c.Post(r); !a.TimedOut || !strings.Contains(a.Error, "within 100ms") {
		t.Errorf("a handshake that hangs: %+v", a)
	}
}

func TestConnectionsAreSharedOnlyByEqualCertificates(t *testing.T) {
	server, ann, bob := valid("hooks.test"), valid("ann"), valid("bob")
	c, url := newClient(t, Options{CAFile: server.caFile(t)}), serveTLS(t, server, tls.RequestClientCert)
	seen := map[string]string{}
	for range 2 {
		for i, p := range []pemPair{ann, {}, bob} {
			r, want := request(url), []string{"ann", "nobody", "bob"}[i]
			if p.cert != "" {
				r.Identity = must(NewIdentity(p.cert, p.key))
			}
			a := c.Post(r)
			if !strings.HasPrefix(a.Excerpt, want) || seen[want] != "" && seen[want] != a.Excerpt {
				t.Errorf("%s: got %+v after %q", want, a, seen[want])
			}
			seen[want] = a.Excerpt
		}
	}
	if _, err := NewIdentity(ann.cert, bob.key); err == nil || !strings.Contains(err.Error(), "does not match") {
		t.Errorf("another's key: %v", err)
	}
}

func TestTheProxyIsGivenOnlyCheckedAddresses(t *testing.T) {
	server := valid("hooks.test")
	url := serveTLS(t, server, tls.NoClientCert)
	addr := strings.TrimPrefix(url, "https://")
	addr = strings.Replace(addr, "hooks.test", "127.0.0.1", 1)
	proxy := serveWire(t, func(p peer) {
		if p.receive() != "CONNECT "+addr+" HTTP/1.1\r\nHost: "+addr+"\r\nProxy-Authorization: Basic dTpw\r\n\r\n" {
			p.send("HTTP/1.1 407 No\r\n\r\n")
			return
		}
		far := must(new(net.Dialer).DialContext(t.Context(), "tcp", addr))
		p.send("HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(far, p); _ = far.Close() }()
		_, _ = io.Copy(p, far)
	})
	options := Options{CAFile: server.caFile(t), Proxy: named(proxy.url, "u:p@127.0.0.1")}

	c := newClient(t, options)
	if a := c.Post(request(url)); a.Status != 200 {
		t.Errorf("Post: %+v", a)
	}
	if body, err := get(t.Context(), c, url); err != nil || !strings.HasPrefix(body, "nobody") {
		t.Errorf("Get: %q, %v", body, err)
	}
	options.AllowNetworks = prefixes("127.0.0.2/32")
	if a := newClient(t, options).Post(request(url)); !strings.Contains(a.Error, "loopback") || proxy.conns.Load() != 2 {
		t.Errorf("a refused address: %+v, with %d connections to the proxy", a, proxy.conns.Load())
	}
	if a := newClient(t, Options{Proxy: proxy.url}).Post(request(url)); !strings.Contains(a.Error, "the proxy failed: it answered 407") {
		t.Errorf("no password: %+v", a)
	}
	r := request(url)
	r.ConnectTimeout = short
	if a := newClient(t, Options{Proxy: serveWire(t, peer.hang).url}).Post(r); !a.TimedOut {
		t.Errorf("a proxy that hangs: %+v", a)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, o := range map[string]Options{
		"--proxy: must be an http://": {Proxy: "proxy.test:3128"},
		"--ca-file: open":             {CAFile: filepath.Join(t.TempDir(), "none")},
		"holds no PEM certificate":    {CAFile: pemPair{cert: "text"}.caFile(t)},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

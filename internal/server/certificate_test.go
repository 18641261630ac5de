package server_test

import (
	"crypto/tls"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

func TestARenewedCertificateIsServedOnceItsKeyIsThereToo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"old", "new"} {
		must(t, exec.CommandContext(t.Context(), "openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
			"-subj", "/CN="+name, "-keyout", in(name+".key"), "-out", in(name+".pem")).Run())
	}
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.TLSCert, s.Config.TLSKey = in("old.pem"), in("old.key") })
	served := func() string {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(s.URL(), "https://"), &tls.Config{InsecureSkipVerify: true})
		must(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].Subject.CommonName
	}

	must(t, os.Rename(in("new.pem"), in("old.pem")))
	for began := time.Now(); time.Since(began) < 3*time.Second; time.Sleep(200 * time.Millisecond) {
		if name := served(); name != "old" {
			t.Fatalf("halfway through the renewal it serves %s", name)
		}
	}
	must(t, os.Rename(in("new.key"), in("old.key")))
	servertest.Eventually(t, "the new certificate", func() bool { return served() == "new" })
}

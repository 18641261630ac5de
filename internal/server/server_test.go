package server_test

import (
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withFile starts a server that has a job with a file on disk.
func withFile(t *testing.T, options ...servertest.Option) *servertest.Server {
	s := servertest.Start(t, options...)
	s.Account("acme", `{}`).Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	return s
}

func TestAStartThatWouldHarmDataIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, *servertest.Server){
		"another Ringback is using": func(_ *testing.T, s *servertest.Server) { s.Resume() },
		"this is not the key":       func(_ *testing.T, s *servertest.Server) { s.Config.EncryptionKey = strings.Repeat("k", 32) },
		"encryption.key is missing": func(t *testing.T, s *servertest.Server) {
			must(t, os.Remove(filepath.Join(s.Config.Data, "encryption.key")))
		},
		"files of another database": func(t *testing.T, s *servertest.Server) {
			s.Config.Blobs = "file://" + filepath.ToSlash(filepath.Join(servertest.Start(t).Config.Data, "files"))
		},
		"job files are not in": func(t *testing.T, s *servertest.Server) { s.Config.Blobs = "file://" + filepath.ToSlash(t.TempDir()) },
		"a newer Ringback": func(t *testing.T, s *servertest.Server) {
			db, err := sql.Open("sqlite", filepath.Join(s.Config.Data, "ringback.db"))
			must(t, err)
			defer db.Close()
			_, err = db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
			must(t, err)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := withFile(t, servertest.SQLite)
			s.Stop()
			spoil(t, s)
			_, err := server.Open(t.Context(), s.Config, server.Options{Log: slog.New(slog.DiscardHandler)})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the start gave %v, want %q", err, want)
			}
			if len(s.Blobs()) != 1 {
				t.Error("the job's file is gone")
			}
		})
	}
}

func TestTheDataIsPrivateToItsOwner(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Data = filepath.Join(s.Config.Data, "new ?#% folder") })
	s.Account("acme", `{}`).Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	must(t, filepath.Walk(s.Config.Data, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestTheAdminKeyLastsUntilASettingReplacesIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	made := s.Caller
	s.Restart()
	made.Do("GET /v1/keys", "").Want(200)
	s.Config.AdminKey = strings.Repeat("k", 24)
	s.Restart()
	made.Do("GET /v1/keys", "").WantProblem(401)
	s.As(s.Config.AdminKey).Do("GET /v1/keys", "").Want(200)
}

func TestACertificateServesHTTPS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewUnstartedServer(nil) // has a certificate for loopback, and a client that trusts it
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.TLSCert, s.Config.TLSKey = certFile, keyFile })
	resp, err := lender.Client().Get(s.URL() + "/readyz")
	must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || resp.TLS == nil || resp.ProtoMajor != 1 {
		t.Errorf("%s answered %s %d, over TLS: %t", s.URL(), resp.Proto, resp.StatusCode, resp.TLS != nil)
	}
}

func TestLinksStartWithThePublicURL(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.PublicURL = "https://api.test/base/" })
	location := s.Account("acme", `{}`).Do("POST /v1/jobs", `{}`).Header.Get("Location")
	j := s.Work("out", "")
	if want := "https://api.test/base/v1/jobs/" + j.ID; location != want || j.OutputURL != want+"/output" {
		t.Errorf("the links are %s and %s, want them under %s", location, j.OutputURL, want)
	}
}

func TestAStopAnswersASubmitThatIsWaiting(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	var answer servertest.Answer
	var waiting sync.WaitGroup
	waiting.Go(func() { answer = acme.Do("POST /v1/jobs", `{}`, "Prefer", "wait=60") })
	s.Claim()
	s.Stop()
	waiting.Wait()
	if status := servertest.Decode[wire.Job](answer).Status; status != wire.JobRunning {
		t.Errorf("the job is %s, want running", status)
	}
}

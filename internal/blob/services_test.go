package blob

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

func openMock(t *testing.T, user string, answer http.HandlerFunc) Store {
	t.Helper()
	service := httptest.NewServer(answer)
	t.Cleanup(service.Close)
	t.Setenv("AWS_ENDPOINT_URL_STS", service.URL)
	s, err := Open(config.Places{Data: t.TempDir(), Blobs: "s3://" + user + "files?region=us-east-1&endpoint=" + service.URL})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>"+code+"</Message></Error>")
}

func TestDeletingAMissingObjectIsDoneButNotInAMissingBucket(t *testing.T) {
	for code, done := range map[string]bool{"NoSuchKey": true, "NoSuchBucket": false} {
		s := openMock(t, "key:secret@", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, code) })
		if err := s.Delete(NewKey()); (err == nil) != done {
			t.Errorf("%s gives %v", code, err)
		}
	}
}

func TestAnUploadHasTheChecksumThatObjectLockNeeds(t *testing.T) {
	sum := md5.Sum([]byte("content"))
	s := openMock(t, "key:secret@", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) {
			refuse(w, http.StatusBadRequest, "InvalidRequest")
		}
	})
	if err := s.Put(NewKey(), strings.NewReader("content"), io.Discard); err != nil {
		t.Error(err)
	}
}

func TestABrokenWebIdentityIsNamedAndNeverAnonymous(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	s := openMock(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") != "AssumeRoleWithWebIdentity" {
			t.Errorf("%s %s came with no credentials", r.Method, r.URL)
		}
		refuse(w, http.StatusBadRequest, "InvalidIdentityToken")
	})
	for _, want := range []string{token, "InvalidIdentityToken"} {
		if _, err := s.Note(t.Context(), Mark); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := os.WriteFile(token, []byte("expired"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnEndpointWithAPathIsRefused(t *testing.T) {
	_, err := Open(config.Places{Blobs: "s3://key:secret@files?endpoint=http://127.0.0.1/storage/v1"})
	if err == nil || !strings.Contains(err.Error(), "/storage/v1") {
		t.Errorf("got %v", err)
	}
}

func TestAnEndpointWithAPrivateAuthorityIsTrustedThroughTheCAFile(t *testing.T) {
	place, address, _ := strings.Cut(throwaway.Bucket(t), "endpoint=")
	plain, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(plain))
	defer secure.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, trusted := range map[string]bool{"": false, caFile: true} {
		s, err := Open(config.Places{Data: t.TempDir(), Blobs: place + "endpoint=" + secure.URL, CAFile: file})
		if err == nil {
			err = s.Put(NewKey(), strings.NewReader("content"), io.Discard)
		}
		if (err == nil) != trusted {
			t.Errorf("with the file %q: %v", file, err)
		}
	}
}

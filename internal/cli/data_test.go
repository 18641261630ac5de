package cli

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// wantRun runs a command, and wants an exit code and some words in what it prints.
func wantRun(t *testing.T, code int, words string, args ...string) {
	t.Helper()
	got, stdout, stderr := run(t, args...)
	if got != code || !strings.Contains(stdout+stderr, words) {
		t.Fatalf("%q: exit code %d and %q, want %d and %q", args, got, stdout+stderr, code, words)
	}
}

func TestRekeyTakesItsKeyFromAFileOrAVariableAndEndsPortalLinks(t *testing.T) {
	s, _, _ := startServer(t, servertest.SQLite)
	link, err := url.Parse(servertest.Decode[wire.PortalLink](s.Do("POST /v1/accounts/acme/portal-links", `{}`)).URL)
	if err != nil {
		t.Fatal(err)
	}
	linkWorks := func() bool {
		jar, _ := cookiejar.New(nil) // it never fails
		answer, err := (&http.Client{Jar: jar}).Get(s.URL() + link.RequestURI())
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		return !answer.Request.URL.Query().Has("ended")
	}
	if !linkWorks() {
		t.Fatal("a new portal link has ended")
	}
	s.Stop()
	rekey := []string{"rekey", "--data", s.Config.Data}
	wantRun(t, 0, "encryption.key, where the server finds it", rekey...)

	first, second := strings.Repeat("1", 32), strings.Repeat("2", 32)
	file := filepath.Join(t.TempDir(), "new.key")
	for text, words := range map[string]string{"": "has 0 characters", "short": "has 5 characters", first + "\n" + first: "one line"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		wantRun(t, 1, words, append(rekey, "--new-encryption-key-file", file)...)
	}
	if err := os.WriteFile(file, []byte(first+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRun(t, 0, "Ringback has not stored it", append(rekey, "--new-encryption-key-file", file)...)

	t.Setenv("RINGBACK_ENCRYPTION_KEY", first)
	wantRun(t, 1, "give the new one too", rekey...)
	t.Setenv("RINGBACK_NEW_ENCRYPTION_KEY", first)
	wantRun(t, 1, "the same as the old one", rekey...)
	t.Setenv("RINGBACK_NEW_ENCRYPTION_KEY", second)
	wantRun(t, 0, "portal links have ended", rekey...)

	s.Config.EncryptionKey = second
	s.Resume()
	s.Do("GET /v1/accounts/acme/secret", "").Want(http.StatusOK)
	if linkWorks() {
		t.Error("the portal link still works")
	}
}

func TestAdoptSaysWhatTheStoreHolds(t *testing.T) {
	t.Parallel()
	s, _, acme := startServer(t, servertest.SQLite)
	upload := func() servertest.Answer {
		return acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large("")))
	}
	upload().Want(http.StatusAccepted)
	backup, files := t.TempDir(), "file://"+filepath.ToSlash(filepath.Join(s.Config.Data, "files"))
	wantRun(t, 0, "1 job files", "backup", "--data", s.Config.Data, backup)
	if err := os.Remove(s.Blobs()[0]); err != nil {
		t.Fatal(err)
	}
	upload().Want(http.StatusAccepted)
	upload().Want(http.StatusAccepted)
	wantRun(t, 0, "It lacks 1. If a backup has them in its folder files, copy them there under the same names.\nIt holds 2 that", "adopt", "--data", backup, "--blobs", files)
	upload().Want(http.StatusServiceUnavailable)
}

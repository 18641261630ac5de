package data_test

import (
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

// unfinished is work in progress, which a copy must be able to finish.
type unfinished struct {
	receiver      *servertest.Receiver
	key, endpoint string
	done, running wire.Job
	lease         string
	pending       int
}

func begin(t *testing.T, s *servertest.Server) *unfinished {
	u, acme := &unfinished{receiver: servertest.NewReceiver(t)}, s.Account("acme", `{"quota":{"jobs":1000,"period":"total"}}`)
	u.key = acme.Key
	u.receiver.Status(http.StatusInternalServerError)
	s.Do("POST /v1/events", `{"account":"acme","type":"retried","data":{"s":"\u0000é"},"webhook_url":"`+u.receiver.URL+`"}`, "Idempotency-Key", "k").Want(http.StatusAccepted)
	servertest.Eventually(t, "a retry", func() bool { return strings.Contains(string(s.Do("GET /v1/deliveries", "").Body), "retrying") })
	u.receiver.Status(http.StatusOK)
	u.endpoint = servertest.Decode[wire.Endpoint](acme.Do("POST /v1/endpoints", `{"paused":true,"types":["job.*"],"url":"`+u.receiver.URL+`"}`)).ID
	for _, content := range []string{servertest.Large("first"), "", servertest.Large("third")} {
		acme.Upload("POST /v1/jobs", servertest.File("file", "a.txt", content)).Want(http.StatusAccepted)
	}
	u.done = s.Work(servertest.Large("output"), `{}`)
	running, lease := s.Claim()
	u.running, u.lease, u.pending = running, lease.Key, 1+3+3
	return u
}

func (u *unfinished) finish(t *testing.T, s *servertest.Server) {
	t.Helper()
	acme := s.As(u.key)
	want := func(a servertest.Answer, content string) {
		t.Helper()
		if string(a.Want(http.StatusOK).Body) != content {
			t.Errorf("a file is %.20q, want %.20q", a.Body, content)
		}
	}
	want(acme.Do("GET "+u.done.OutputURL, ""), servertest.Large("output"))
	want(s.As(u.lease).Do("GET /v1/lease/input", ""), "")
	s.As(u.lease).Do("POST /v1/lease/succeed", `{}`).Want(http.StatusOK)
	_, lease := s.Claim()
	want(lease.Do("GET /v1/lease/input", ""), servertest.Large("third"))
	s.Do("POST /v1/events", `{"account":"acme","type":"other","data":1}`, "Idempotency-Key", "k").WantProblem(http.StatusUnprocessableEntity)
	acme.Do("PATCH /v1/endpoints/"+u.endpoint, `{"paused":false}`).Want(http.StatusOK)
	s.AdvanceUntil("every pending delivery", 100*time.Millisecond, func() bool { return len(u.receiver.All()) >= 1+u.pending+2 })
	feed := servertest.Decode[wire.Feed](acme.Do("GET /v1/feed", "")).Data
	if quota := servertest.Decode[wire.Account](acme.Do("GET /v1/accounts/me", "")).Quota; quota.Used != 2 || feed[len(feed)-1].Type != "job.running" {
		t.Errorf("the quota is %+v, and the feed ends in %+v", quota, feed[len(feed)-1])
	}
}

func onS3(t *testing.T) servertest.Option {
	return func(s *servertest.Server) { servertest.Postgres(s); s.Config.Blobs = throwaway.Bucket(t) }
}

func restore(t *testing.T, from *servertest.Server, dir string) *servertest.Server {
	return servertest.Start(t, servertest.SQLite, servertest.FakeClock, func(s *servertest.Server) {
		s.Config.Data, s.Config.EncryptionKey = dir, from.Config.EncryptionKey
	})
}

func TestABackupOfALiveServerFinishesItsWork(t *testing.T) {
	t.Parallel()
	for name, where := range map[string]servertest.Option{"SQLite": servertest.SQLite, "PostgreSQL and S3": onS3(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := servertest.Start(t, servertest.FakeClock, where), filepath.Join(t.TempDir(), "new folder")
			u := begin(t, s)
			if files, err := data.Backup(t.Context(), s.Config.Places, dir); files != 3 || err != nil {
				t.Fatalf("%d files were saved: %v", files, err)
			}
			if _, err := data.Backup(t.Context(), s.Config.Places, dir); err == nil {
				t.Error("a backup was written over")
			}
			s.Stop()
			restored := restore(t, s, dir)
			if restored.Key != s.Key {
				t.Error("the admin key has changed")
			}
			u.finish(t, restored)
		})
	}
}

func TestABackupHasEveryFileThatItNamesWhileJobsComeAndGo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	acme := s.Account("acme", `{}`)
	upload := func() string {
		return servertest.Decode[wire.Job](acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large("")))).ID
	}
	var churn sync.WaitGroup
	done := make(chan struct{})
	for range 20 {
		last := upload()
		churn.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					next := upload()
					acme.Do("DELETE /v1/jobs/"+last, "").Want(http.StatusNoContent)
					last = next
				}
			}
		})
	}
	dir := t.TempDir()
	files, err := data.Backup(t.Context(), s.Config.Places, dir)
	close(done)
	if churn.Wait(); err != nil || files < 20 {
		t.Fatalf("%d files were saved: %v", files, err)
	}
	restored := restore(t, s, dir)
	for range files {
		_, lease := restored.Claim()
		lease.Do("GET /v1/lease/input", "").Want(http.StatusOK)
	}
}

func TestACopyToPostgreSQLAndS3FinishesTheWork(t *testing.T) {
	t.Parallel()
	s, database, bucket := servertest.Start(t, servertest.SQLite, servertest.FakeClock), throwaway.Database(t), throwaway.Bucket(t)
	u := begin(t, s)
	wantRefusal := func(words string) {
		t.Helper()
		if _, err := data.Copy(t.Context(), s.Config.Places, database, bucket); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("the copy gave %v, want %q", err, words)
		}
	}
	wantRefusal("stop it")
	s.Stop()
	if files, err := data.Copy(t.Context(), s.Config.Places, throwaway.Pooled(t, database), bucket); files != 3 || err != nil {
		t.Fatalf("%d files were copied: %v", files, err)
	}
	wantRefusal("holds an installation already")
	key, err := os.ReadFile(data.EncryptionKeyPath(s.Config.Data))
	if err != nil {
		t.Fatal(err)
	}
	u.finish(t, servertest.Start(t, servertest.FakeClock, func(s *servertest.Server) {
		s.Config.Database, s.Config.Blobs, s.Config.EncryptionKey = database, bucket, string(key)
	}))
}

func TestABackupThatFailedCannotBeServed(t *testing.T) {
	t.Parallel()
	s, cfg := servertest.Start(t), config.Default()
	cfg.Listen, cfg.Data = "127.0.0.1:0", t.TempDir()
	begin(t, s)
	if err := os.Remove(s.Blobs()[0]); err != nil {
		t.Fatal(err)
	}
	_, backupErr := data.Backup(t.Context(), s.Config.Places, cfg.Data)
	_, err := server.Open(t.Context(), cfg, server.Options{Log: slog.New(slog.DiscardHandler)})
	if !errors.Is(backupErr, os.ErrNotExist) || err == nil || !strings.Contains(err.Error(), "did not finish") {
		t.Errorf("the backup gave %v, and serving it %v", backupErr, err)
	}
}

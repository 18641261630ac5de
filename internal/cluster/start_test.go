package cluster_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

// runBriefly starts a node and stops it again, and returns its admin key.
func runBriefly(ctx context.Context, cfg config.Server) (string, error) {
	s, err := server.Open(ctx, cfg, server.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return "", err
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	return s.AdminKey(), s.Run(stopped)
}

func TestNodesThatStartTogetherMigrateOnceAndShareTheAdminKey(t *testing.T) {
	t.Parallel()
	for _, database := range []string{throwaway.Database(t), throwaway.Pooled(t, throwaway.Database(t), "default_pool_size = 2")} {
		cfg := config.Default()
		cfg.Listen, cfg.Database, cfg.Blobs, cfg.EncryptionKey = "127.0.0.1:0", database, throwaway.Bucket(t), strings.Repeat("e", 32)
		var nodes errgroup.Group
		var keys [5]string
		for i := range keys {
			own := cfg
			own.Data = t.TempDir()
			nodes.Go(func() (err error) { keys[i], err = runBriefly(t.Context(), own); return err })
		}
		if err := nodes.Wait(); err != nil || strings.Join(keys[:], "") != strings.Repeat(keys[0], len(keys)) {
			t.Fatalf("the nodes have the keys %q: %v", keys, err)
		}
		err := throwaway.Exec(database, `DO $$ BEGIN
			ASSERT (SELECT count(*) FROM ringback.installation) = 1;
			ASSERT (SELECT count(*) = count(DISTINCT version_id) FROM ringback.goose_db_version);
			ASSERT NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public');
		END $$`)
		if err != nil {
			t.Error(err)
		}
	}
}

func TestANodeThatDoesNotFitTheOthersIsRefused(t *testing.T) {
	t.Parallel()
	a := servertest.Start(t, servertest.Postgres)
	for want, spoil := range map[string]func(*config.Server){
		"other nodes do not keep their files in": func(c *config.Server) { c.Data = t.TempDir() },
		"this is not the key":                    func(c *config.Server) { c.EncryptionKey = strings.Repeat("k", 32) },
		"required with --database":               func(c *config.Server) { c.EncryptionKey = "" },
		"bucket does not exist":                  func(c *config.Server) { c.Blobs = strings.Replace(throwaway.Bucket(t), "@files", "@other", 1) },
		"signature":                              func(c *config.Server) { c.Blobs = strings.Replace(throwaway.Bucket(t), "the-secret", "hush", 1) },
		`role "nobody" does not exist`:           func(c *config.Server) { c.Database = strings.Replace(c.Database, "postgres@", "nobody:hush@", 1) },
	} {
		cfg := a.Config
		spoil(&cfg)
		if _, err := runBriefly(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("the start gave %v, want %q", err, want)
		}
	}
	a.Stop()
	if err := throwaway.Exec(a.Config.Database, "INSERT INTO ringback.goose_db_version (version_id, is_applied) VALUES (9999, true)"); err != nil {
		t.Fatal(err)
	}
	if _, err := runBriefly(t.Context(), a.Config); err == nil || !strings.Contains(err.Error(), "a newer Ringback") {
		t.Errorf("a newer format gave %v", err)
	}
}

// ahead is a machine's clock that is an hour fast.
type ahead struct{ clockwork.Clock }

func (ahead) Now() time.Time { return time.Now().Add(time.Hour) }

func TestLeasesGoByTheDatabasesClock(t *testing.T) {
	t.Parallel()
	a := servertest.Start(t, quick, servertest.Postgres, func(n *node) { n.Config.Lease = 3 * time.Second })
	b := a.Join(func(n *node) { n.Skewed = ahead{clockwork.NewRealClock()} })
	settled(t, a, b)
	a.Account("acme", `{}`)
	live, lost := a.Submit(`{"account":"acme"}`), a.Submit(`{"account":"acme"}`)
	_, lease := a.Claim()
	b.Claim()
	// By the fast clock the live job's lease ran out long ago, and the lost one's would hold for an hour.
	servertest.Eventually(t, "the silent worker's job to be taken back", func() bool {
		lease.Do("POST /v1/lease/progress", `{}`).Want(200)
		return a.Job(lost.ID).Status == wire.JobQueued
	})
	if j := b.Job(live.ID); j.Status != wire.JobRunning || j.Iteration != 1 {
		t.Errorf("the live job is %s in iteration %d", j.Status, j.Iteration)
	}
}

package data_test

import (
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	const upgrade = "goose_db_version (version_id, is_applied) VALUES (9999, true)"
	stopped := func(t *testing.T, database servertest.Option) config.Server {
		t.Parallel()
		s := servertest.Start(t, database)
		s.Account("acme", `{}`).Submit(`{}`)
		s.Stop()
		return s.Config
	}
	wantRefused := func(t *testing.T, cfg config.Server, content func() string) {
		before := content()
		if _, err := server.Open(t.Context(), cfg, server.Options{Log: slog.New(slog.DiscardHandler)}); err == nil || !strings.Contains(err.Error(), "a newer Ringback") {
			t.Errorf("the start gave %v", err)
		}
		if !strings.Contains(before, "acme") || content() != before {
			t.Error("the database has changed")
		}
	}

	for name, mode := range map[string]string{"sqlite that crashed": "WAL", "sqlite with another journal": "DELETE"} {
		t.Run(name, func(t *testing.T) {
			cfg := stopped(t, servertest.SQLite)
			db, err := sql.Open("sqlite", filepath.Join(cfg.Data, "ringback.db"))
			check(t, err)
			defer db.Close()
			_, err = db.Exec("PRAGMA journal_mode = " + mode + "; INSERT INTO " + upgrade)
			check(t, err)
			crashed := t.TempDir() // a copy from while it is open still has its log
			check(t, os.CopyFS(crashed, os.DirFS(cfg.Data)))
			cfg.Data = crashed
			wantRefused(t, cfg, func() string {
				file, _ := os.ReadFile(filepath.Join(crashed, "ringback.db"))
				log, _ := os.ReadFile(filepath.Join(crashed, "ringback.db-wal"))
				return string(file) + string(log)
			})
		})
	}
	t.Run("postgres", func(t *testing.T) {
		cfg := stopped(t, servertest.Postgres)
		check(t, throwaway.Exec(cfg.Database, "INSERT INTO ringback."+upgrade))
		conn, err := pgx.Connect(t.Context(), cfg.Database)
		check(t, err)
		defer conn.Close(t.Context())
		wantRefused(t, cfg, func() (all string) {
			check(t, conn.QueryRow(t.Context(), "SELECT schema_to_xml_and_xmlschema('ringback', true, false, '')::text").Scan(&all))
			return all
		})
	})
}

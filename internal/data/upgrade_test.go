package data_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

const (
	format1Folder   = "testdata/format1/data"
	format1Postgres = "testdata/format1-postgres/data"
	// format1Join is how a node of format 1 joins the others.
	format1Join = "INSERT INTO ringback.nodes (slot, expires) VALUES (200, clock_timestamp() + interval '1 hour')"
)

// withFilesElsewhere returns the kept folder of format 1 as a server has it that was given --blobs.
func withFilesElsewhere(t *testing.T) (places config.Places, files string) {
	dir := copyFolder(t, format1Folder)
	files = filepath.Join(t.TempDir(), "files")
	check(t, os.Rename(filepath.Join(dir, "files"), files))
	return config.Places{Data: dir, Blobs: folderURL(files)}, files
}

func startAndStop(t *testing.T, places config.Places) {
	t.Helper()
	d, err := open(t, places, releasedKey)
	check(t, err)
	check(t, d.Close())
}

func TestABackupByTheFirstReleaseIsRefusedTheOriginalsFiles(t *testing.T) {
	t.Parallel()
	original, _ := withFilesElsewhere(t)
	// That release gave a backup's database and files the original's mark.
	backup := config.Places{Data: copyFolder(t, format1Folder), Blobs: original.Blobs}
	wantStartRefused(t, backup, adoptHint)
	startAndStop(t, original)
	wantStartRefused(t, backup, adoptHint)
	startAndStop(t, config.Places{Data: backup.Data})
}

func TestACopyFromTheFirstReleaseIsRefusedAStoreWithNewerFiles(t *testing.T) {
	t.Parallel()
	copied, files := withFilesElsewhere(t)
	const keyFromTheYear2039 = "02000000-0000-7000-8000-000000000000"
	check(t, os.WriteFile(filepath.Join(files, keyFromTheYear2039), nil, 0o600))
	wantStartRefused(t, copied, "files from after this database's last write")
	_, err := data.Copy(t.Context(), copied, throwaway.Database(t), "")
	wantError(t, err, "upgrade it first")
	_, err = data.Adopt(t.Context(), copied)
	check(t, err)
	startAndStop(t, copied)
}

func TestABackupOfReleasedDataKeepsItsFormatAndItsWork(t *testing.T) {
	t.Parallel()
	backUp := func(t *testing.T, from config.Places, told notes) {
		backup := config.Places{Data: t.TempDir()}
		_, err := data.Backup(t.Context(), from, backup.Data)
		check(t, err)
		for _, places := range []config.Places{from, backup} {
			format := queryOne[int64](t, places, "SELECT max(version_id) FROM goose_db_version")
			if want := int64(len(told.Migrations) / 2); format != want {
				t.Errorf("the format is %d, want %d", format, want)
			}
		}
		finishReleased(t, backup, told)
	}
	eachReleased(t, "data/ringback.db", func(t *testing.T, dir string, told notes) { backUp(t, config.Places{Data: copyFolder(t, dir)}, told) })
	eachReleased(t, dumpFile, func(t *testing.T, dir string, told notes) { backUp(t, loadReleased(t, dir), told) })
}

func TestCopyAndRekeyOfAnEarlierFormatSayWhatToDo(t *testing.T) {
	t.Parallel()
	places := config.Places{Data: copyFolder(t, format1Folder)}
	_, err := data.Copy(t.Context(), places, throwaway.Database(t), "")
	wantError(t, err, `start "ringback serve" of this release`)
	_, err = data.Rekey(t.Context(), places, releasedKey, otherKey)
	wantError(t, err, `start "ringback serve" of this release`)
}

func TestANodeDoesNotMigrateBesideALiveOneOfAnEarlierFormat(t *testing.T) {
	t.Parallel()
	places := loadReleased(t, format1Postgres)
	check(t, throwaway.Exec(places.Database, format1Join))
	conn, err := pgx.Connect(t.Context(), places.Database)
	check(t, err)
	defer conn.Close(t.Context())
	content := func() (all string) {
		check(t, conn.QueryRow(t.Context(), "SELECT schema_to_xml_and_xmlschema('ringback', true, false, '')::text").Scan(&all))
		return all
	}
	before := content()
	impatient := store.Options{Clock: clockwork.NewRealClock(), NodeLease: time.Second / 4, Log: slog.New(slog.DiscardHandler)}
	_, err = data.Open(t.Context(), places, releasedKey, impatient)
	wantError(t, err, "stop them all")
	if content() != before {
		t.Error("the database has changed")
	}

	// The lease of a node that was killed runs out while the new one waits.
	check(t, throwaway.Exec(places.Database, "UPDATE ringback.nodes SET expires = clock_timestamp() + interval '1 second'"))
	startAndStop(t, places)
	if n := queryOne[int64](t, places, "SELECT count(*) FROM nodes"); n != 0 {
		t.Errorf("%d old nodes are left", n)
	}
	wantError(t, throwaway.Exec(places.Database, format1Join), "format")
}

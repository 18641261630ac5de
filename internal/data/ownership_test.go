package data_test

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

// adoptHint is in every refusal of a stale copy.
const adoptHint = `run "ringback adopt"`

func folderURL(dir string) string { return "file://" + filepath.ToSlash(dir) }

// withOwnKey has a server's key stay the same wherever its data goes.
func withOwnKey(s *servertest.Server) { s.Config.EncryptionKey = releasedKey }

func inFolder(t *testing.T) servertest.Option {
	return func(s *servertest.Server) { s.Config.Blobs = folderURL(t.TempDir()) }
}

// serveAt starts a server on data that exists.
func serveAt(t *testing.T, places config.Places) *servertest.Server {
	t.Helper()
	return servertest.Start(t, servertest.SQLite, withOwnKey, func(s *servertest.Server) { s.Config.Places = places })
}

// open opens data as a server does.
func open(t *testing.T, places config.Places, key string) (*data.Data, error) {
	o := store.Options{Clock: clockwork.NewRealClock(), NodeLease: 10 * time.Second, Log: slog.New(slog.DiscardHandler)}
	return data.Open(t.Context(), places, key, o)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func wantStartRefused(t *testing.T, places config.Places, words string) {
	t.Helper()
	d, err := open(t, places, releasedKey)
	if err == nil {
		check(t, d.Close())
	}
	wantError(t, err, words)
}

// upload submits a job whose file goes to the file store.
func upload(s *servertest.Server, content string) servertest.Answer {
	return s.Upload("POST /v1/jobs", servertest.Field("account", "acme"), servertest.File("file", "a", servertest.Large(content)))
}

// startWithFile starts a server that has one job, whose file is "old".
func startWithFile(t *testing.T, options ...servertest.Option) (*servertest.Server, wire.Job) {
	s := servertest.Start(t, append(options, withOwnKey)...)
	s.Account("acme", `{}`)
	return s, servertest.Decode[wire.Job](upload(s, "old").Want(http.StatusAccepted))
}

// wantInputs claims the waiting jobs and reads their files.
func wantInputs(t *testing.T, s *servertest.Server, contents ...string) {
	t.Helper()
	for _, content := range contents {
		_, lease := s.Claim()
		got := lease.Do("GET /v1/lease/input", "").Want(http.StatusOK).Body
		if string(got) != servertest.Large(content) {
			t.Errorf("a file is %.20q, want %q", got, content)
		}
	}
}

// filesOf returns the address of a server's file store.
func filesOf(s *servertest.Server) string {
	if s.Config.Blobs == "" {
		return folderURL(filepath.Join(s.Config.Data, "files"))
	}
	return s.Config.Blobs
}

func byBackup(t *testing.T, s *servertest.Server) config.Places {
	dir := t.TempDir()
	_, err := data.Backup(t.Context(), s.Config.Places, dir)
	check(t, err)
	return config.Places{Data: dir, Blobs: filesOf(s)}
}

// copyFolder copies a data folder as cp does. It begins again if a file goes away meanwhile, as a draft of a running server's does.
func copyFolder(t *testing.T, dir string) (copied string) {
	servertest.Eventually(t, "a whole copy", func() bool {
		copied = t.TempDir()
		return os.CopyFS(copied, os.DirFS(dir)) == nil
	})
	return copied
}

func byCp(t *testing.T, s *servertest.Server) config.Places {
	return config.Places{Data: copyFolder(t, s.Config.Data), Blobs: filesOf(s)}
}

func byDump(t *testing.T, s *servertest.Server) config.Places {
	restored := throwaway.Database(t)
	throwaway.Load(t, restored, throwaway.Dump(t, s.Config.Database))
	return config.Places{Data: t.TempDir(), Database: restored, Blobs: filesOf(s)}
}

// eachKindOfCopy runs a test with a server that has a file, and a way to copy its database.
func eachKindOfCopy(t *testing.T, test func(t *testing.T, s *servertest.Server, old wire.Job, duplicate func() config.Places)) {
	t.Parallel()
	for name, kind := range map[string]struct {
		options   []servertest.Option
		duplicate func(*testing.T, *servertest.Server) config.Places
	}{
		"a backup of SQLite":          {[]servertest.Option{servertest.SQLite, inFolder(t)}, byBackup},
		"a backup of PostgreSQL":      {[]servertest.Option{onS3(t)}, byBackup},
		"a folder without its files":  {[]servertest.Option{servertest.SQLite, inFolder(t)}, byCp},
		"a folder that has its files": {[]servertest.Option{servertest.SQLite}, byCp},
		"a dump":                      {[]servertest.Option{onS3(t)}, byDump},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, old := startWithFile(t, kind.options...)
			test(t, s, old, func() config.Places { return kind.duplicate(t, s) })
		})
	}
}

func TestACopyOfADatabaseIsRefusedTheOriginalsFiles(t *testing.T) {
	eachKindOfCopy(t, func(t *testing.T, s *servertest.Server, _ wire.Job, duplicate func() config.Places) {
		whileRunning := duplicate()
		wantStartRefused(t, whileRunning, adoptHint)
		upload(s, "new").Want(http.StatusAccepted)
		wantStartRefused(t, whileRunning, adoptHint)
		s.Stop()
		wantStartRefused(t, whileRunning, adoptHint)
		whileStopped := duplicate()
		wantStartRefused(t, whileStopped, adoptHint)
		s.Resume()
		wantStartRefused(t, whileStopped, adoptHint)
		wantInputs(t, s, "old", "new")
	})
}

func TestAdoptingAStoreFencesItsEarlierOwner(t *testing.T) {
	eachKindOfCopy(t, func(t *testing.T, s *servertest.Server, old wire.Job, duplicate func() config.Places) {
		restored := duplicate()
		upload(s, "new").Want(http.StatusAccepted)
		found, err := data.Adopt(t.Context(), restored)
		check(t, err)
		if found != (data.Inventory{Present: 1, Unknown: 1}) {
			t.Errorf("the store holds %+v", found)
		}
		s.Do("DELETE /v1/jobs/"+old.ID, "").Want(http.StatusNoContent)
		upload(s, "late").Want(http.StatusServiceUnavailable)
		s.Do("GET /readyz", "").Want(http.StatusServiceUnavailable)

		owner := serveAt(t, restored)
		upload(owner, "newest").Want(http.StatusAccepted)
		s.Stop()
		wantStartRefused(t, s.Config.Places, adoptHint)
		owner.Restart()
		wantInputs(t, owner, "old", "newest")
	})
}

func TestAnotherInstallationsStoreCannotBeAdopted(t *testing.T) {
	t.Parallel()
	s, _ := startWithFile(t)
	other, _ := startWithFile(t)
	places := s.Config.Places
	for blobs, words := range map[string]string{filesOf(other): "files of another database", folderURL(t.TempDir()): "job files are not in"} {
		places.Blobs = blobs
		_, err := data.Adopt(t.Context(), places)
		wantError(t, err, words)
	}
	upload(s, "new").Want(http.StatusAccepted)
	upload(other, "new").Want(http.StatusAccepted)
}

func TestABackupThatNamesNoFilesIsRefusedToo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, withOwnKey, inFolder(t))
	wantStartRefused(t, byBackup(t, s), adoptHint)
}

func TestAStoreWithFilesAndNoMarkIsNotTakenForAnEmptyOne(t *testing.T) {
	t.Parallel()
	s, _ := startWithFile(t)
	s.Stop()
	check(t, os.Remove(filepath.Join(s.Config.Data, "files", string(blob.Mark))))
	wantStartRefused(t, config.Places{Data: t.TempDir(), Blobs: filesOf(s)}, "job files that are not this database's")
	_, err := data.Adopt(t.Context(), s.Config.Places)
	check(t, err)
	s.Resume()
	wantInputs(t, s, "old")
}

func TestAFolderCopiedWithItsFilesIsAnInstallationOfItsOwn(t *testing.T) {
	t.Parallel()
	s, _ := startWithFile(t, servertest.SQLite)
	s.Stop()
	copied := serveAt(t, config.Places{Data: copyFolder(t, s.Config.Data)})
	wantInputs(t, copied, "old")
	copied.Stop()
	wantStartRefused(t, config.Places{Data: copied.Config.Data, Blobs: filesOf(s)}, adoptHint)

	renamed := filepath.Join(t.TempDir(), "renamed")
	check(t, os.Rename(s.Config.Data, renamed))
	wantInputs(t, serveAt(t, config.Places{Data: renamed}), "old")
}

func TestAnEarlierStateOfAFilePutBackInPlaceIsRefused(t *testing.T) {
	t.Parallel()
	s, _ := startWithFile(t, servertest.SQLite)
	s.Stop()
	path := filepath.Join(s.Config.Data, "ringback.db")
	earlier, err := os.ReadFile(path)
	check(t, err)
	s.Resume()
	upload(s, "new").Want(http.StatusAccepted)
	s.Stop()
	check(t, os.WriteFile(path, earlier, 0o600))
	wantStartRefused(t, s.Config.Places, adoptHint)
	_, err = data.Adopt(t.Context(), s.Config.Places)
	check(t, err)
	s.Resume()
	wantInputs(t, s, "old")
}

func TestPostgreSQLRecoveredToAnEarlierPointNeedsOneStep(t *testing.T) {
	t.Parallel()
	primary := throwaway.OwnPostgres(t, "fsync=off")
	database, err := primary.NewDatabase()
	check(t, err)
	s, old := startWithFile(t, inFolder(t), func(s *servertest.Server) { s.Config.Database = database })
	recovered := config.Places{Data: t.TempDir(), Database: primary.BaseBackup(t, database), Blobs: s.Config.Blobs}

	// The second stamp from here is certain to have been committed after the base backup.
	blobs, err := blob.Open(s.Config.Places)
	check(t, err)
	readStamp := func() string {
		text, err := blobs.Note(t.Context(), blob.Stamp)
		check(t, err)
		return text
	}
	for range 2 {
		before := readStamp()
		upload(s, "new").Want(http.StatusAccepted)
		servertest.Eventually(t, "a new stamp", func() bool { return readStamp() != before })
	}
	wantStartRefused(t, recovered, "has been used since")

	_, err = data.Adopt(t.Context(), recovered)
	check(t, err)
	s.Do("DELETE /v1/jobs/"+old.ID, "").Want(http.StatusNoContent)
	wantInputs(t, serveAt(t, recovered), "old")
}

func TestNodesThatStartAndStopBesideEachOtherAllOwnTheStore(t *testing.T) {
	t.Parallel()
	database, bucket := throwaway.Database(t), throwaway.Bucket(t)
	useStore := func(places config.Places) error {
		d, err := open(t, places, releasedKey)
		if err != nil {
			return err
		}
		defer d.Close()
		key := blob.NewKey()
		if err := d.Blobs.Put(key, strings.NewReader("x"), io.Discard); err != nil {
			return err
		}
		if err := d.Blobs.Delete(key); err != nil {
			return err
		}
		return d.Check(t.Context())
	}
	var nodes errgroup.Group
	for range 4 {
		places := config.Places{Data: t.TempDir(), Database: database, Blobs: bucket}
		nodes.Go(func() (err error) {
			for i := 0; i < 5 && err == nil; i++ {
				err = useStore(places)
			}
			return err
		})
	}
	check(t, nodes.Wait())
}

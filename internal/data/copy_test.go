package data_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

// stoppedWithFile leaves a SQLite installation whose one file is in blobs.
func stoppedWithFile(t *testing.T, blobs string) *servertest.Server {
	s, _ := startWithFile(t, servertest.SQLite, func(s *servertest.Server) { s.Config.Blobs = blobs })
	s.Stop()
	return s
}

// wantCopied copies an installation to a new database, and returns where it is then.
func wantCopied(t *testing.T, from config.Places, blobs string, want int64) config.Places {
	t.Helper()
	to := config.Places{Data: t.TempDir(), Database: throwaway.Database(t), Blobs: blobs}
	files, err := data.Copy(t.Context(), from, to.Database, blobs)
	if err != nil || files != want {
		t.Fatalf("%d files were copied, want %d: %v", files, want, err)
	}
	return to
}

func TestACopyTellsApartTwoS3ServicesWithOneBucketName(t *testing.T) {
	t.Parallel()
	first, err := url.Parse(throwaway.Bucket(t))
	check(t, err)
	second, err := url.Parse(throwaway.OwnBucket(t))
	check(t, err)
	second.Path = first.Path
	s := stoppedWithFile(t, first.String())
	wantInputs(t, serveAt(t, wantCopied(t, s.Config.Places, second.String(), 1)), "old")
	wantStartRefused(t, config.Places{Data: s.Config.Data, Blobs: second.String()}, adoptHint)
	s.Resume()
	wantInputs(t, s, "old")
}

func TestACopyToTheSameStoreUnderAnotherNameHandsItOver(t *testing.T) {
	t.Parallel()
	bucket, folder, link := throwaway.Bucket(t), t.TempDir(), filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(folder, link))
	for name, addresses := range map[string][2]string{
		"S3":     {bucket, servertest.NewLink(t, bucket).URL},
		"folder": {folderURL(folder), folderURL(link)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := stoppedWithFile(t, addresses[0])
			// A copy of the folder has no right to give the store away.
			_, err := data.Copy(t.Context(), byCp(t, s), throwaway.Database(t), addresses[1])
			wantError(t, err, adoptHint)

			to := wantCopied(t, s.Config.Places, addresses[1], 0)
			wantStartRefused(t, s.Config.Places, adoptHint)
			_, err = data.Copy(t.Context(), s.Config.Places, throwaway.Database(t), addresses[1])
			wantError(t, err, adoptHint)
			node := serveAt(t, to)
			wantStartRefused(t, s.Config.Places, adoptHint)
			wantInputs(t, node, "old")
		})
	}
}

func TestASecondCopyCannotWriteWhereTheFirstDid(t *testing.T) {
	t.Parallel()
	s := stoppedWithFile(t, "")
	to := wantCopied(t, s.Config.Places, folderURL(t.TempDir()), 1)
	copyAgain := func() {
		_, err := data.Copy(t.Context(), s.Config.Places, throwaway.Database(t), to.Blobs)
		wantError(t, err, "name an empty place")
	}
	copyAgain()
	node := serveAt(t, to)
	upload(node, "new").Want(http.StatusAccepted)
	copyAgain()
	wantInputs(t, node, "old", "new")
}

func TestACopyThatFailedCanBeRunAgain(t *testing.T) {
	t.Parallel()
	s := stoppedWithFile(t, "")
	to := config.Places{Data: t.TempDir(), Database: throwaway.Database(t), Blobs: folderURL(t.TempDir())}
	file, aside := s.Blobs()[0], filepath.Join(t.TempDir(), "aside")
	check(t, os.Rename(file, aside))
	_, err := data.Copy(t.Context(), s.Config.Places, to.Database, to.Blobs)
	wantError(t, err, "the job file")
	check(t, os.Rename(aside, file))
	s.Resume()
	s.Stop()
	_, err = data.Copy(t.Context(), s.Config.Places, to.Database, to.Blobs)
	check(t, err)
	wantInputs(t, serveAt(t, to), "old")
}

func TestAfterACopyThatWasCutOffBeforeItsMarkOnlyTheFirstToStartOwnsTheStore(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]int{"SQLite": 0, "PostgreSQL": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := stoppedWithFile(t, folderURL(dir))
			mark, err := os.ReadFile(filepath.Join(dir, "installation"))
			check(t, err)
			both := [2]config.Places{s.Config.Places, wantCopied(t, s.Config.Places, s.Config.Blobs, 0)}
			check(t, os.WriteFile(filepath.Join(dir, "installation"), mark, 0o600))
			owner := serveAt(t, both[first])
			wantStartRefused(t, both[1-first], adoptHint)
			wantInputs(t, owner, "old")
		})
	}
}

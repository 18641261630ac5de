package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

const testKey = "an encryption key for these tests"

var (
	errCrash    = errors.New("the process has died")
	testOptions = store.Options{Clock: clockwork.NewRealClock(), NodeLease: 10 * time.Second, Log: slog.New(slog.DiscardHandler)}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dying is a file store whose user dies at a numbered point: there is one before and one
// after each write of a note. Every commit of a hand-over lies between two of them.
type dying struct {
	blob.Store
	left  atomic.Int64
	reads atomic.Int64
}

func (d *dying) dead() bool { return d.left.Load() < 0 }

func (d *dying) Note(ctx context.Context, name blob.Note) (string, error) {
	d.reads.Add(1)
	if d.dead() {
		return "", errCrash
	}
	return d.Store.Note(ctx, name)
}

func (d *dying) SetNote(ctx context.Context, name blob.Note, text string) error {
	if d.left.Add(-1) < 0 {
		return errCrash
	}
	err := d.Store.SetNote(ctx, name, text)
	if d.left.Add(-1) < 0 {
		return errCrash
	}
	return err
}

func newPlaces(t *testing.T) config.Places {
	return config.Places{Data: t.TempDir(), Database: throwaway.ChosenDatabase(t), Blobs: "file://" + filepath.ToSlash(t.TempDir())}
}

func dyingAt(t *testing.T, places config.Places, point int64) *dying {
	blobs, err := blob.Open(places)
	must(t, err)
	d := &dying{Store: blobs}
	d.left.Store(point)
	return d
}

// openOn is [Open] with the given file store.
func openOn(t *testing.T, places config.Places, blobs blob.Store) (*Data, error) {
	d := new(Data)
	must(t, d.openStore(t.Context(), places, testOptions))
	must(t, d.unlockSecrets(t.Context(), places.Data, testKey))
	err := claimBlobs(t.Context(), d.Store, blobs, places)
	if err == nil {
		d.guard, err = startGuard(t.Context(), d.Store, blobs, testOptions.Log)
	}
	return d, err
}

func startAndStop(t *testing.T, places config.Places) error {
	d, err := Open(t.Context(), places, testKey, testOptions)
	if err != nil {
		return err
	}
	return errors.Join(d.Check(t.Context()), d.Close())
}

func TestACrashAtAnyPointOfAStartOrStopNeedsNoOperator(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T, config.Places) config.Places{
		"a new database": func(_ *testing.T, places config.Places) config.Places { return places },
		"a restart": func(t *testing.T, places config.Places) config.Places {
			must(t, startAndStop(t, places))
			return places
		},
		"a backup": func(t *testing.T, places config.Places) config.Places {
			must(t, startAndStop(t, places))
			backup := config.Places{Data: t.TempDir()}
			_, err := Backup(t.Context(), places, backup.Data)
			must(t, err)
			return backup
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for point, crashed := int64(0), true; crashed; point++ {
				places := prepare(t, newPlaces(t))
				blobs := dyingAt(t, places, point)
				d, err := openOn(t, places, blobs)
				if err != nil && !errors.Is(err, errCrash) {
					t.Fatal(err)
				}
				must(t, d.Close())
				crashed = blobs.dead()
				if err := startAndStop(t, places); err != nil {
					t.Fatalf("after a crash at point %d: %v", point, err)
				}
			}
		})
	}
}

func TestACrashInAnAdoptionLeavesOneOwner(t *testing.T) {
	t.Parallel()
	for point, adopted := range []bool{false, true} {
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			t.Parallel()
			original := newPlaces(t)
			must(t, startAndStop(t, original))
			restored := config.Places{Data: t.TempDir(), Blobs: original.Blobs}
			_, err := Backup(t.Context(), original, restored.Data)
			must(t, err)

			db, err := openArchive(t.Context(), restored)
			must(t, err)
			blobs := dyingAt(t, restored, int64(point))
			o, err := readOwnership(t.Context(), db.Reader, blobs)
			must(t, err)
			now, err := findHome(t.Context(), db.Reader, blobs, restored)
			must(t, err)
			if err := takeOver(t.Context(), db, o, now); !errors.Is(err, errCrash) {
				t.Fatalf("the adoption gave %v", err)
			}
			must(t, db.Close())

			restoredErr, originalErr := startAndStop(t, restored), startAndStop(t, original)
			if (restoredErr == nil) != adopted || (originalErr == nil) == adopted {
				t.Errorf("the restored database gave %v, and the original %v", restoredErr, originalErr)
			}
		})
	}
}

func TestDeletesShareALookAtTheMark(t *testing.T) {
	t.Parallel()
	places := newPlaces(t)
	blobs := dyingAt(t, places, 1<<30)
	d, err := openOn(t, places, blobs)
	must(t, err)
	defer d.Close()
	blobs.reads.Store(0)
	const deletes = 10_000
	for range deletes {
		must(t, d.guard.Delete(blob.NewKey()))
	}
	if reads := blobs.reads.Load(); reads > deletes/10 {
		t.Errorf("%d deletes took %d reads", deletes, reads)
	}
}

func TestAnUploadThatOutlastsTheOwnershipIsRefused(t *testing.T) {
	t.Parallel()
	places := newPlaces(t)
	d, err := Open(t.Context(), places, testKey, testOptions)
	must(t, err)
	defer d.Close()
	restored := config.Places{Data: t.TempDir(), Blobs: places.Blobs}
	_, err = Backup(t.Context(), places, restored.Data)
	must(t, err)

	content, sender := io.Pipe()
	stored := make(chan error)
	go func() {
		defer content.Close()
		stored <- d.Blobs.Put(blob.NewKey(), content, io.Discard)
	}()
	_, err = io.WriteString(sender, "begun")
	must(t, err)
	_, err = Adopt(t.Context(), restored)
	must(t, err)
	must(t, sender.Close())
	if err := <-stored; err == nil || !strings.Contains(err.Error(), "another copy") {
		t.Errorf("the upload gave %v", err)
	}
}

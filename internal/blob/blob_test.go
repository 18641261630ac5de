package blob

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

func onEachStore(t *testing.T, test func(*testing.T, Store)) {
	for name, location := range map[string]func(testing.TB) string{"folder": func(testing.TB) string { return "" }, "S3": throwaway.Bucket} {
		t.Run(name, func(t *testing.T) {
			s, err := Open(config.Places{Blobs: location(t), Data: t.TempDir()})
			if err != nil {
				t.Fatal(err)
			}
			test(t, s)
		})
	}
}

func TestAWalkFindsTheOlderFilesAndNothingElse(t *testing.T) {
	onEachStore(t, func(t *testing.T, s Store) {
		kept, deleted := NewKey(), NewKey()
		err := errors.Join(s.SetNote(t.Context(), Mark, "mine"), s.Put("not ours", strings.NewReader("x"), io.Discard),
			s.Put(kept, strings.NewReader("x"), io.Discard), s.Put(deleted, strings.NewReader("x"), io.Discard), s.Delete(deleted), s.Delete(deleted))
		if mark, markErr := s.Note(t.Context(), Mark); err != nil || mark != "mine" {
			t.Fatalf("the mark is %q: %v, %v", mark, err, markErr)
		}
		for offset, want := range map[time.Duration][]string{time.Minute: {kept}, -time.Minute: nil} {
			var found []string
			err := s.Walk(t.Context(), time.Now().Add(offset), func(keys []string) error { found = append(found, keys...); return nil })
			if err != nil || !slices.Equal(found, want) {
				t.Errorf("before now%+v are %v (%v), want %v", offset, found, err, want)
			}
		}
	})
}

func TestAFileOfAnySizeIsStoredWholeOrNotAtAll(t *testing.T) { onEachStore(t, storeAllSizes) }

func storeAllSizes(t *testing.T, s Store) {
	for _, size := range []int{0, 1, chunkBytes - 1, chunkBytes, 3*chunkBytes + 1, 2*syncEvery + 5} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		var also bytes.Buffer
		key := NewKey()
		if err := s.Put(key, iotest.HalfReader(bytes.NewReader(content)), &also); err != nil {
			t.Fatal(err)
		}
		f, err := s.Get(t.Context(), key)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := io.ReadAll(f)
		if err := errors.Join(err, f.Close()); err != nil || !bytes.Equal(stored, content) || !bytes.Equal(also.Bytes(), content) {
			t.Errorf("of %d bytes, %d are stored and %d passed on, or they differ (%v)", size, len(stored), also.Len(), err)
		}

		key = NewKey()
		cutOff := io.MultiReader(bytes.NewReader(content), iotest.ErrReader(io.ErrUnexpectedEOF))
		if err := s.Put(key, cutOff, io.Discard); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a file cut off at %d bytes gives %v", size, err)
		}
		if _, err := s.Get(t.Context(), key); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a file cut off at %d bytes is left behind (%v)", size, err)
		}
	}
}

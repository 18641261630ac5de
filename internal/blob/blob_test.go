package blob

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestAFileOfAnySizeIsStoredWholeOrNotAtAll(t *testing.T) {
	s, err := Open("", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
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

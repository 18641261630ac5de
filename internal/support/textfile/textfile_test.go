package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestEveryEncodingReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":        "é=1",
		"marked UTF-8": "\xef\xbb\xbfé=1",
		"UTF-16LE":     "\xff\xfe\xe9\x00=\x001\x00",
		"UTF-16BE":     "\xfe\xff\x00\xe9\x00=\x001",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || string(got) != "é=1" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestUnmarkedInputIsNeitherCopiedNorChanged(t *testing.T) {
	in := []byte("not UTF-8: \xff\r\n")
	if out := Decode(in); &out[0] != &in[0] || string(out) != "not UTF-8: \xff\r\n" {
		t.Errorf("got %q", out)
	}
}

func TestMissingFile(t *testing.T) {
	if _, err := Read(filepath.Join(t.TempDir(), "none")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/internal/support/filename"
)

// safeName keeps a name that the server chose inside the folder, and in sight.
func safeName(name string) string {
	name = strings.TrimLeft(name[strings.LastIndexAny(name, `/\`)+1:], ".")
	if !filepath.IsLocal(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return ""
	}
	return name
}

// saveInto overwrites nothing: two outputs may share a name, with each other or with an input.
func saveInto(folder, name string, content io.Reader) (string, error) {
	extension := filename.Extension(name)
	path := filepath.Join(folder, name)
	for n := 2; ; n++ {
		if err := create(path, content); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = filepath.Join(folder, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension))
	}
}

// newFolder makes a folder that was not there, under a name that is numbered if need be.
func newFolder(parent, name string) (string, error) {
	path := filepath.Join(parent, name)
	for n := 2; ; n++ {
		err := os.Mkdir(path, 0o777)
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = filepath.Join(parent, fmt.Sprintf("%s-%d", name, n))
	}
}

// replace leaves the old file if the download breaks off. A link or a device, such as /dev/null, is written through.
func replace(path string, content io.Reader) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return write(path, os.O_TRUNC, content)
	}
	draft := filepath.Join(filepath.Dir(path), ".ringback-"+rand.Text())
	if err := create(draft, content); err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

// create writes a new file whole or not at all.
func create(path string, content io.Reader) error {
	err := write(path, os.O_EXCL, content)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		_ = os.Remove(path)
	}
	return err
}

func write(path string, flag int, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

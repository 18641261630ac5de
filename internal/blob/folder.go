package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// folder is a directory's path.
type folder string

func openFolder(dir string) (Store, error) { return folder(dir), MakeDir(dir) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) Put(key string, r io.Reader, also io.Writer) error {
	return writeFile(f.path(key), func(f *os.File) error { return pour(f, also, r) })
}

func (f folder) Get(_ context.Context, key string) (io.ReadSeekCloser, error) {
	return os.Open(f.path(key))
}

func (f folder) Delete(key string) error {
	if err := os.Remove(f.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) Walk(_ context.Context, before time.Time, visit func(keys []string) error) error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(perVisit)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(slices.DeleteFunc(names, func(name string) bool { return !BegunBefore(name, before) })); err != nil {
			return err
		}
	}
}

func (f folder) Note(_ context.Context, name Note) (string, error) {
	text, err := os.ReadFile(f.path(string(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func (f folder) SetNote(_ context.Context, name Note, text string) error {
	return ReplaceFile(f.path(string(name)), text)
}

func (f folder) Place() (string, error) { return FileID(string(f)) }

func (f folder) String() string { return string(f) }

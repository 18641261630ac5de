package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/filename"
)

// destination is where outputs go. With no path they are not fetched.
type destination struct {
	path   string
	folder bool
}

// newDestination finds a mistake in the path before a job is spent on it.
func newDestination(path string, outputs int) (d destination, err error) {
	d.path = path
	if path == standardStream && outputs > 1 {
		return d, errors.New("--output: standard output takes one job's output; name a folder")
	} else if path == "" || path == standardStream {
		return d, nil
	}
	info, err := os.Stat(path)
	d.folder = outputs > 1 || os.IsPathSeparator(path[len(path)-1]) || err == nil && info.IsDir()
	if d.folder {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return d, fmt.Errorf("--output: %s cannot be the folder for the outputs (%w); name another", path, errors.Unwrap(err))
		}
	} else if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return d, fmt.Errorf("--output: there is no folder %s; make it first", filepath.Dir(path))
	}
	return d, nil
}

// download saves a job's output, and returns the path that it took.
func (d destination) download(ctx context.Context, r *remote, job string) (path string, err error) {
	output, err := r.Output(ctx, job)
	if err != nil {
		return "", err
	}
	defer output.Close()
	switch {
	case d.path == standardStream:
		_, err = io.Copy(r.out, output)
	case d.folder:
		path, err = saveInto(d.path, cmp.Or(safeName(output.Name), job), output)
	default:
		path = d.path
		err = replace(d.path, output)
	}
	if err != nil {
		return "", fmt.Errorf(`the output was not saved (%w); fetch it again with "ringback jobs output %s"`, err, job)
	}
	return path, nil
}

// safeName keeps a name that the server chose inside the folder, and in sight.
func safeName(name string) string {
	name = strings.TrimLeft(name[strings.LastIndexAny(name, `/\`)+1:], ".")
	if !filepath.IsLocal(name) {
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

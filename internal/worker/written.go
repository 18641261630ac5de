package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errNotPlain = errors.New("not a plain file")

// openWritten opens a file that the command wrote, by its name within the run's folder.
// It refuses a link, which would have Ringback read what the command may not, and a pipe or a device.
func (r *run) openWritten(name string) (*os.File, error) {
	const plain = 0
	file, err := r.files.open(name, plain)
	if err != nil {
		return nil, err
	}
	err = r.checkLinks(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// open opens an entry of the run's folder if it is of the wanted type. It goes through
// an [os.Root], since the command may have turned a folder on the way into a link.
func (f *files) open(name string, wanted fs.FileMode) (*os.File, error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Looking first spares a device from being opened, which may have effects.
	seen, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if seen.Mode().Type() != wanted {
		return nil, fmt.Errorf("%s is %w", name, errNotPlain)
	}
	file, err := root.OpenFile(name, os.O_RDONLY|openAtOnce, 0)
	if err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	// A process that the command left behind may have swapped the file meanwhile.
	if err == nil && (opened.Mode().Type() != wanted || !os.SameFile(seen, opened)) {
		err = fmt.Errorf("%s is %w", name, errNotPlain)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (r *run) checkLinks(file *os.File) error {
	if r.sandbox != nil {
		return nil // Landlock lets a command link only to files that it may write.
	}
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	names, err := linkCount(file)
	if err != nil {
		return err
	}
	if names > 1 && names > r.files.namesOf(opened) {
		return fmt.Errorf("%s is a hard link to a file outside the run's folder, and so %w", opened.Name(), errNotPlain)
	}
	return nil
}

// namesOf counts the names that a file has in the run's folder.
func (f *files) namesOf(file fs.FileInfo) int {
	names := 0
	f.walk(func(info fs.FileInfo) {
		if os.SameFile(info, file) {
			names++
		}
	})
	return names
}

// walk visits all that is in the run's folder, and follows no link.
func (f *files) walk(visit func(fs.FileInfo)) {
	// Errors are passed over, since the command may remove files during the walk.
	_ = filepath.Walk(f.dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			visit(info)
		}
		return nil
	})
}

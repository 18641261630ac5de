package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var errNotPlain = errors.New("not a plain file")

// openWritten opens a file that the command wrote. It refuses a link, which
// would have Ringback read what the command may not, and a pipe or a device.
func (r *run) openWritten(path string) (*os.File, error) {
	// Looking first spares a device from being opened, which may have effects.
	seen, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !seen.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is %w", seen.Name(), errNotPlain)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|openAsIs, 0)
	if err != nil {
		return nil, err
	}
	err = r.checkOpened(file, seen)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (r *run) checkOpened(file *os.File, seen fs.FileInfo) error {
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	// A process that the command left behind may have swapped the file meanwhile.
	if !opened.Mode().IsRegular() || !os.SameFile(seen, opened) {
		return fmt.Errorf("%s is %w", seen.Name(), errNotPlain)
	}
	if r.sandbox != nil {
		return nil // Landlock lets a command link only to files that it may write.
	}
	names, err := linkCount(file)
	if err != nil {
		return err
	}
	if names > 1 && names > r.files.namesOf(opened) {
		return fmt.Errorf("%s is a hard link to a file outside the run's folder, and so %w", seen.Name(), errNotPlain)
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

//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// access is a set of Landlock's rights.
type access uint64

const (
	read      access = ll.AccessFSReadFile | ll.AccessFSReadDir | ll.AccessFSExecute
	connect   access = ll.AccessFSResolveUnix
	useDevice access = ll.AccessFSReadFile | ll.AccessFSReadDir | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	// write is everything but making a device, through which root could read the disk.
	write = ^access(ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	// shareMemory leaves out listing, so that one run cannot learn the random names of another's segments.
	shareMemory access = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSMakeReg | ll.AccessFSRemoveFile
	// ofFiles are the rights that a rule on a file may have.
	ofFiles access = ll.AccessFSReadFile | ll.AccessFSExecute | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

// ruleset is one layer of Landlock rules.
//
// Landlock only allows, and a rule on a folder covers all beneath it. So a
// folder that holds a secret gets no rule of its own to read files; each of its
// other entries does. A file that later takes the secret's name has no rule.
type ruleset struct {
	fd      int
	handled access
	closed  closedPaths
	// listed holds the folders whose entries got rules of their own, as they were then.
	listed map[string]fs.FileInfo
}

func newRuleset(handled access, scoped landlock.ScopedSet, closed closedPaths) (*ruleset, error) {
	fd, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: uint64(handled), Scoped: uint64(scoped)}, 0)
	if err != nil {
		return nil, err
	}
	return &ruleset{fd: fd, handled: handled, closed: closed, listed: map[string]fs.FileInfo{}}, nil
}

func (r *ruleset) close() { _ = unix.Close(r.fd) }

// allowTree opens path and all beneath it that is not closed.
func (r *ruleset) allowTree(path string, rights access) error {
	if r.closed.beneath(path) == "" {
		return r.allow(unix.AT_FDCWD, path, rights)
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return unlessOutOfReach(err)
	}
	defer folder.Close()
	r.listed[path], err = folder.Stat()
	if err != nil {
		return err
	}
	fd := int(folder.Fd())
	// Python lists a script's folder to import from it. In a closed folder that shows names, and no more.
	err = r.addRule(fd, rights&ll.AccessFSReadDir)
	if err != nil {
		return err
	}
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch {
		case entry.Type() == os.ModeSymlink, r.closed.hasEntry(path, entry.Name()):
			continue
		case entry.IsDir():
			err = r.allowTree(filepath.Join(path, entry.Name()), rights)
		default:
			err = r.allow(fd, entry.Name(), rights)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// allow adds a rule for the file or folder at path, which starts at the descriptor folder.
func (r *ruleset) allow(folder int, path string, rights access) error {
	fd, err := unix.Openat(folder, path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return unlessOutOfReach(fmt.Errorf("%s: %w", path, err))
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	err = unix.Fstat(fd, &info)
	if err != nil {
		return unlessOutOfReach(fmt.Errorf("%s: %w", path, err))
	}
	if info.Mode&unix.S_IFMT == unix.S_IFDIR {
		return r.addRule(fd, rights)
	}
	// A rule holds for a file under all its names.
	if info.Nlink > 1 && r.closed.hasFile(&info) {
		return nil
	}
	return r.addRule(fd, rights&ofFiles)
}

func (r *ruleset) addRule(fd int, rights access) error {
	rights &= r.handled
	if rights == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: uint64(rights), ParentFd: fd}, 0)
}

// unlessOutOfReach passes over a path that the command could not use anyway.
// Only a shortage, which the worker waits out, is worth failing the start for.
func unlessOutOfReach(err error) error {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		return err
	}
	return nil
}

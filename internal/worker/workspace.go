package worker

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
)

const (
	workspacePrefix = "ringback-work-"
	lockName        = "lock"
	noInputName     = "no-input.json"
)

// workspace is one worker's private temporary folder. The worker holds a lock
// in it, so the next one to start can tell a dead worker's folder and remove it.
type workspace struct {
	root string
	// bin is a folder in which the command finds this program as ringback.
	bin  string
	runs atomic.Int64

	mu   sync.Mutex
	lock *flock.Flock
}

func newWorkspace() (*workspace, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	sweep(temp)
	root, err := os.MkdirTemp(temp, workspacePrefix)
	if err != nil {
		return nil, err
	}
	w := &workspace{root: root, bin: filepath.Join(root, "bin"), lock: flock.New(filepath.Join(root, lockName))}
	err = w.furnish()
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

// furnish takes the lock and then writes the file that marks the folder as complete.
func (w *workspace) furnish() error {
	err := os.MkdirAll(w.bin, 0o700)
	if err != nil {
		return err
	}
	err = w.lock.Lock()
	if err != nil {
		return err
	}
	err = offerProgram(w.bin)
	if err != nil {
		return err
	}
	return os.WriteFile(w.noInput(), []byte("{}\n"), 0o400)
}

// check restores a workspace that a cleaner of old temporary files took while the worker idled.
func (w *workspace) check() error {
	if exists(w.noInput()) {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if exists(w.noInput()) {
		return nil
	}
	_ = w.lock.Unlock() // Its file is gone.
	return w.furnish()
}

// noInput is the RINGBACK_JOB_INPUT of all jobs that have no input.
func (w *workspace) noInput() string { return filepath.Join(w.root, noInputName) }

// shared returns the files that every run may read.
func (w *workspace) shared() []string {
	return []string{w.noInput(), filepath.Join(w.bin, "ringback")}
}

// nextPath returns a path that no earlier run has had.
func (w *workspace) nextPath() string {
	return filepath.Join(w.root, strconv.FormatInt(w.runs.Add(1), 10))
}

func (w *workspace) close() {
	_ = w.lock.Close() // First, since Windows does not remove open files.
	removeAll(w.root)
}

// sweep removes the workspaces of workers that were killed.
func sweep(temp string) {
	entries, _ := os.ReadDir(temp) // What cannot be read is someone else's.
	for _, entry := range entries {
		root := filepath.Join(temp, entry.Name())
		// Without the marker, its worker may be just about to take the lock.
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workspacePrefix) || !exists(filepath.Join(root, noInputName)) {
			continue
		}
		lock := flock.New(filepath.Join(root, lockName), flock.SetFlag(os.O_RDWR))
		free, _ := lock.TryLock()
		_ = lock.Close()
		if free {
			removeAll(root)
		}
	}
}

// removeAll also removes the read-only folders that unpacking an archive can leave.
func removeAll(dir string) {
	err := os.RemoveAll(dir)
	if err == nil {
		return
	}
	unlockFolders(dir)
	_ = os.RemoveAll(dir)
}

// unlockFolders goes through an [os.Root], since a process that a command left
// behind could swap a folder for a link to one whose mode must not change.
func unlockFolders(dir string) {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return
	}
	_ = os.Chmod(dir, 0o700)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

//go:build linux && (amd64 || arm64)

package confine

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// etcRulesLife bounds how long a change that leaves no mark on a folder, such as a mount, goes unseen.
const etcRulesLife = time.Second

// etcRules keeps the ruleset that closes the secrets in /etc, and nothing else.
//
// It takes a rule for each of their hundreds of neighbours, and to add those
// costs more than a small job. So runs share it, as a second layer under their own.
type etcRules struct {
	mu sync.Mutex
	// file holds the ruleset's descriptor, which is so closed along with the sandbox.
	file    *os.File
	made    time.Time
	secrets []string
	folders map[string]fs.FileInfo
}

// open returns a descriptor of the ruleset, for the caller to close.
func (e *etcRules) open(version abi, secrets []string) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.current(secrets) {
		err := e.build(version, secrets)
		if err != nil {
			return 0, err
		}
	}
	return unix.FcntlInt(e.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
}

func (e *etcRules) current(secrets []string) bool {
	if time.Since(e.made) > etcRulesLife || !slices.Equal(secrets, e.secrets) {
		return false
	}
	for path, then := range e.folders {
		now, err := os.Lstat(path)
		if err != nil || !now.ModTime().Equal(then.ModTime()) {
			return false
		}
	}
	return true
}

func (e *etcRules) build(version abi, secrets []string) error {
	// Any layer forbids moving files between folders, unless it has a rule that allows it.
	handled := access(version.config().HandledAccessFS) & (ll.AccessFSReadFile | ll.AccessFSRefer)
	r, err := newRuleset(handled, 0, closedPaths{secrets: secrets})
	if err != nil {
		return err
	}
	err = r.allowTree("/", handled)
	if err != nil {
		r.close()
		return err
	}
	if e.file != nil {
		_ = e.file.Close()
	}
	e.file = os.NewFile(uintptr(r.fd), "landlock")
	e.made = time.Now()
	e.secrets = secrets
	e.folders = r.listed
	return nil
}

//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Sandbox starts the runs of one command.
type Sandbox struct {
	abi       abi
	noNetwork bool
	// servesOffice says that this process can answer system calls for the command.
	servesOffice bool
	grants       []grant
	secrets      *secrets
	skipped      []prefix
	etc          etcRules
	gaps         []string
}

// Supported says why this system cannot confine a command, if it cannot.
func Supported() error {
	_, err := kernelABI()
	return err
}

// New checks a policy. Its errors name the path that cannot be opened, and why.
func New(p Policy) (*Sandbox, error) {
	version, err := kernelABI()
	if err != nil {
		return nil, err
	}
	return newSandbox(p, version)
}

func newSandbox(p Policy, version abi) (*Sandbox, error) {
	s := &Sandbox{
		abi:       version,
		noNetwork: p.NoNetwork,
		secrets:   newSecrets(p.Secrets),
		skipped:   skippedEntries(p.TempPrefixes),
		gaps:      version.gaps(),
	}
	err := s.plan(p)
	if err != nil {
		return nil, err
	}
	err = onDisposableThread(tryListener)
	s.servesOffice = err == nil
	if err != nil {
		s.gaps = append(s.gaps, fmt.Sprintf("LibreOffice cannot start, since this system allows no seccomp listener (%v)", err))
	}
	return s, nil
}

// tryListener fails under a container manager that has a listener of its own, since a thread can have only one.
func tryListener() error {
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err != nil {
		return err
	}
	fd, err := loadFilter(nil, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// Gaps lists, for the operator, where this sandbox falls short of the usual one.
func (s *Sandbox) Gaps() []string { return s.gaps }

// Start calls start on a thread that is confined, so that the process which it
// starts is too. The thread then ends, so the process must not use Pdeathsig.
// Unless it fails, release must be called once the run is over.
//
// Executing this program again, to confine itself and then become the command,
// would cost several times as much as a small job.
func (s *Sandbox) Start(run Run, start func() error) (release func(), err error) {
	// Landlock lets a command trace the thread that started it, and through that
	// thread read the whole process. A process that is not dumpable cannot be traced.
	err = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("closing this process to debuggers: %w", err)
	}
	rules, err := s.layers(run)
	if err != nil {
		return nil, fmt.Errorf("listing what the command may reach: %w", err)
	}
	defer rules.close()
	release = func() {}
	err = onDisposableThread(func() error {
		listener, err := s.restrictThread(rules)
		if err != nil {
			return fmt.Errorf("confining the command: %w", err)
		}
		if s.servesOffice {
			release = serveOfficeSockets(listener, run.Folder)
		}
		return start()
	})
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"runtime"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// onDisposableThread calls f on a thread that runs nothing afterwards.
func onDisposableThread(f func() error) error {
	done := make(chan error)
	go func() {
		// Go ends a thread whose goroutine exits while locked to it.
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			done <- f()
			return
		}
		// The main thread never ends, and the kernel judges access to the process
		// by it. While this goroutine holds it, the next one gets another.
		defer runtime.UnlockOSThread()
		done <- onDisposableThread(f)
	}()
	return <-done
}

// restrictThread confines the calling thread for good. The listener is open only if the sandbox serves LibreOffice.
func (s *Sandbox) restrictThread(rules layers) (listener int, err error) {
	err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err != nil {
		return 0, fmt.Errorf("no_new_privs: %w", err)
	}
	err = dropCapabilities()
	if err != nil {
		return 0, fmt.Errorf("capabilities: %w", err)
	}
	for _, fd := range rules {
		err = ll.LandlockRestrictSelf(fd, 0)
		if err != nil {
			return 0, fmt.Errorf("landlock: %w", err)
		}
	}
	filter := s.refusals()
	var flags uintptr
	if s.servesOffice {
		filter = append(filter, holdOfficeBinds)
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	listener, err = loadFilter(filter, flags)
	if err != nil {
		return 0, fmt.Errorf("seccomp: %w", err)
	}
	return listener, nil
}

// dropCapabilities leaves root only its power over files' owners and modes,
// which Landlock bounds. With the rest it could read any process's memory.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	err := unix.Capget(&header, &held[0])
	if err != nil {
		return err
	}
	left := [2]unix.CapUserData{{Effective: held[0].Effective & kept, Permitted: held[0].Permitted & kept}}
	if left == held {
		return nil
	}
	return unix.Capset(&header, &left[0])
}

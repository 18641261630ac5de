//go:build linux && (amd64 || arm64)

package confine

import (
	"os"

	"golang.org/x/sys/unix"
)

// refusals returns what Landlock leaves open. It is called on the thread that starts the command.
func (s *Sandbox) refusals() []filterRule {
	refusals := []filterRule{
		// The operations of io_uring would bypass this filter.
		absent(unix.SYS_IO_URING_SETUP),
		// A limit on another process's CPU time or descriptors would end it.
		deny(unix.SYS_PRLIMIT64, isNot(0, 0)),
	}
	refusals = append(refusals, refuseSignals(os.Getpid(), unix.Gettid())...)
	if s.abi < abiSignals {
		// This stops a careless kill. A filter cannot know all the threads that a determined one could aim at.
		for _, target := range []int{os.Getpid(), -unix.Getpgrp(), -1} {
			refusals = append(refusals, deny(unix.SYS_KILL, is(0, target)))
		}
	}
	if s.abi < abiTruncate {
		refusals = append(refusals, refuseTruncation()...)
	}
	if s.noNetwork {
		// Landlock knows only TCP and, lately, UDP. Netlink just lists the machine's interfaces.
		refusals = append(refusals, deny(unix.SYS_SOCKET, isNot(0, unix.AF_UNIX), isNot(0, unix.AF_NETLINK)))
	}
	return refusals
}

// refuseSignals closes each way to signal a thread. Landlock counts the thread that
// starts the command as part of it, and a fatal signal to one thread ends the process.
func refuseSignals(process, thread int) []filterRule {
	const fioSetOwn = 0x8901
	return []filterRule{
		deny(unix.SYS_KILL, is(0, thread)),
		deny(unix.SYS_TKILL, is(0, thread)),
		deny(unix.SYS_RT_SIGQUEUEINFO, is(0, thread)),
		deny(unix.SYS_RT_TGSIGQUEUEINFO, is(0, process)),
		// Go's scheduler sends SIGURG from this very thread, and a stray one does no harm.
		deny(unix.SYS_TGKILL, is(0, process), isNot(2, int(unix.SIGURG))),
		absent(unix.SYS_PIDFD_SEND_SIGNAL),
		absent(unix.SYS_PIDFD_GETFD),
		// These name the one who gets a signal when a file is ready.
		deny(unix.SYS_FCNTL, is(1, unix.F_SETOWN), is(2, thread)),
		deny(unix.SYS_FCNTL, is(1, unix.F_SETOWN_EX)),
		deny(unix.SYS_IOCTL, is(1, fioSetOwn)),
		deny(unix.SYS_IOCTL, is(1, unix.SIOCSPGRP)),
	}
}

// refuseTruncation closes the ways to empty a file without opening it for writing.
func refuseTruncation() []filterRule {
	refusals := []filterRule{deny(unix.SYS_TRUNCATE), absent(unix.SYS_OPENAT2)}
	for call, flagsArg := range openCalls {
		// With both bits of the access mode set, a file is opened for neither reading nor writing.
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			truncates := condition{arg: flagsArg, mask: unix.O_ACCMODE | unix.O_TRUNC, value: mode | unix.O_TRUNC}
			refusals = append(refusals, deny(call, truncates))
		}
	}
	return refusals
}

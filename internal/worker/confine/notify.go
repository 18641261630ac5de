//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The structs of seccomp_unotify(2), which x/sys lacks.
type (
	notification struct {
		id         uint64
		pid, flags uint32
		call, arch uint32
		address    uint64
		args       [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	addFD struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

// listener receives the system calls that a filter holds up for this process to answer.
type listener struct{ fd uintptr }

// listen passes each held call to handle until file is closed. If handle reports that
// it has done the work, the call returns 0. Otherwise it goes ahead, confined as ever.
func listen(file *os.File, handle func(listener, *notification) bool) {
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	// The function never reports that it is done, so Read waits and calls it again.
	_ = conn.Read(func(fd uintptr) bool {
		l := listener{fd}
		for l.pending() {
			l.answer(handle)
		}
		return false
	})
}

// pending is needed because receiving blocks, whatever the descriptor's flags.
func (l listener) pending() bool {
	fds := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
	for {
		_, err := unix.Poll(fds, 0)
		if !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLIN != 0
		}
	}
}

// answer passes over errors, which mean that the caller was killed or interrupted.
func (l listener) answer(handle func(listener, *notification) bool) {
	var n notification
	err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
	if err != nil {
		return
	}
	r := response{id: n.id}
	if !handle(l, &n) {
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}

// replaceFD makes the caller's descriptor target a copy of source.
func (l listener) replaceFD(n *notification, target uint32, source int) error {
	request := addFD{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(source), target: target, targetFlags: unix.O_CLOEXEC}
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

func (l listener) ioctl(request uintptr, arg unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, l.fd, request, uintptr(arg))
	if errno != 0 {
		return errno
	}
	return nil
}

// read copies the caller's memory at address into p.
func (n *notification) read(p []byte, address uint64) error {
	local := []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(p)}}
	_, err := unix.ProcessVMReadv(int(n.pid), local, remote, 0)
	return err
}

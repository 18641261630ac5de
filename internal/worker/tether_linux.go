package worker

import "golang.org/x/sys/unix"

// tether has the kernel kill a whole process group if this process dies, even
// by kill -9. Pdeathsig would reach only the group's leader, and would fire as
// soon as the thread that started a confined command ends.
//
// When one end of a pipe closes, the other end's owner gets an I/O signal. Here
// the owner is the group, the signal is SIGKILL, and this process holds both
// ends, so it does not matter which its death closes first.
func tether(group int) (untether func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, end := range ends {
		// A command that outlives its worker has lost its lease, so a refusal is no reason to fail the job.
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return func() {
		_ = unix.Close(ends[0])
		_ = unix.Close(ends[1])
	}
}

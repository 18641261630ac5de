//go:build unix

package worker

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// group is a command and all that it starts.
type group struct {
	id       int
	untether func()
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Start()
	if err != nil {
		return nil, err
	}
	return &group{id: cmd.Process.Pid, untether: tether(cmd.Process.Pid)}, nil
}

// terminate asks the group to end. Here and in kill, an error means that it has.
func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

// kill ends the group, and is the last thing done with it.
func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	g.untether()
}

// askedToStop reports that a process ended on SIGTERM or SIGINT, or that a shell says so of its child.
func askedToStop(state *os.ProcessState) bool {
	signal := syscall.Signal(state.ExitCode() - 128)
	status, ok := state.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() {
		signal = status.Signal()
	}
	return signal == syscall.SIGTERM || signal == syscall.SIGINT
}

// openAtOnce keeps an open from waiting on a pipe.
const openAtOnce = unix.O_NONBLOCK

// linkCount returns how many names a file has.
func linkCount(file *os.File) (int, error) {
	var info unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &info)
	return int(info.Nlink), err
}

// duplicate returns a second handle on file, which stays open when the first is closed.
func duplicate(file *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// offerProgram makes this program the ringback of the folder bin, whatever it is called itself.
func offerProgram(bin string) error {
	self, err := os.Executable()
	if err != nil {
		return nil //nolint:nilerr // Without /proc, the command must find ringback on its own PATH.
	}
	link := filepath.Join(bin, "ringback")
	_ = os.Remove(link)
	return os.Symlink(self, link)
}

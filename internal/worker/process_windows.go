package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. Windows ends its processes when its handle closes,
// which also happens if this process dies.
type group struct {
	job   windows.Handle
	close sync.Once
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	// Ctrl-C in the console is for the worker, which hands its jobs back.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making a job object: %w", err)
	}
	g := &group{job: job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.kill()
		return nil, err
	}
	// This fails for a process that has ended already.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return g, nil
}

// terminate is kill, since Windows has no signal that asks any program to end.
func (g *group) terminate() { g.kill() }

func (g *group) kill() { g.close.Do(func() { _ = windows.CloseHandle(g.job) }) }

func askedToStop(*os.ProcessState) bool { return false }

// openAtOnce is no flag here, since a folder holds no pipes.
const openAtOnce = 0

// linkCount returns how many names a file has.
func linkCount(file *os.File) (int, error) {
	var info windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return int(info.NumberOfLinks), err
}

// duplicate returns a second handle on file, which stays open when the first is closed.
func duplicate(file *os.File) (*os.File, error) { return os.Open(file.Name()) }

// offerProgram makes this program the ringback of the folder bin. A symbolic
// link needs privileges, so it is a hard link, or across volumes a copy.
func offerProgram(bin string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	link := filepath.Join(bin, "ringback.exe")
	if exists(link) || os.Link(self, link) == nil {
		return nil
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(link, program, 0o700)
}

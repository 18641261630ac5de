//go:build unix && !linux

package worker

import "syscall"

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// tether does nothing: these systems cannot tie a group's life to this process.
// A command that outlives its worker can change nothing, as its lease is lost.
func tether(int) (untether func()) { return func() {} }

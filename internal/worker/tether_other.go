//go:build unix && !linux

package worker

// tether does nothing: these systems cannot tie a group's life to this process.
// A command that outlives its worker can change nothing, as its lease is lost.
func tether(int) (untether func()) { return func() {} }

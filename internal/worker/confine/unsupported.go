//go:build !linux || !(amd64 || arm64)

package confine

import (
	"fmt"
	"runtime"
)

// Sandbox cannot be made on this system.
type Sandbox struct{}

// Supported says why this system cannot confine a command.
func Supported() error {
	return fmt.Errorf("it takes Linux on amd64 or arm64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
}

// New fails, as [Supported] does.
func New(Policy) (*Sandbox, error) { return nil, Supported() }

// Gaps returns nothing.
func (*Sandbox) Gaps() []string { return nil }

// Start fails, as [Supported] does.
func (*Sandbox) Start(Run, func() error) (release func(), err error) { return nil, Supported() }

// HideArguments does nothing, since an unconfined command can read all of this process.
func HideArguments() {}

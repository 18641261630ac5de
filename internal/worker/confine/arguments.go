//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"strings"
	"sync"
	"unsafe"
)

// kernelArgs point into the memory that /proc/PID/cmdline shows.
var kernelArgs = detachArgs()

// detachArgs gives os.Args copies before main can take any part of the originals.
func detachArgs() []string {
	originals := os.Args
	os.Args = make([]string, len(originals))
	for i, arg := range originals {
		os.Args[i] = strings.Clone(arg)
	}
	return originals
}

var hideOnce sync.Once

// HideArguments blanks this process's command line after its subcommand, since
// flags may hold keys. Landlock cannot close /proc/PID/cmdline without closing
// /proc/self too, which many programs need.
func HideArguments() {
	hideOnce.Do(func() {
		const kept = 2
		for _, arg := range kernelArgs[min(kept, len(kernelArgs)):] {
			clear(unsafe.Slice(unsafe.StringData(arg), len(arg)))
		}
	})
}

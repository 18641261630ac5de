// Package headroom lets a short command run without a garbage collection.
//
// The libraries' initialisation alone fills the runtime's first heap of 4 MiB,
// and collecting it is a sixth of such a command's time. This package imports
// so little that it is initialised before most of them.
package headroom

import (
	"os"
	"runtime/debug"
)

var raised = os.Getenv("GOGC") == ""

func init() {
	if raised {
		debug.SetGCPercent(400)
	}
}

// GiveUp returns to the runtime's default, for a command whose heap may grow large.
func GiveUp() {
	if raised {
		debug.SetGCPercent(100)
	}
}

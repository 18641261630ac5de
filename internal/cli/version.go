package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCmd struct{}

// release is set by scripts/release.
var release string

// Run prints the release, or else what the go command stamped: a tag or the commit.
func (versionCmd) Run(con console) error {
	var stamped string
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	version := cmp.Or(release, stamped, "(devel)")
	_, err := fmt.Fprintf(con.out, "ringback %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

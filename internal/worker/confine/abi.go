//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// abi is a version of the kernel's Landlock interface.
type abi int

// The first versions that govern each of these.
const (
	abiMoves    abi = 2
	abiTruncate abi = 3
	abiSignals  abi = 6
	abiSockets  abi = 9
)

// configs holds what each version can restrict, from the first on.
var configs = []landlock.Config{
	landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6,
	landlock.V7, landlock.V8, landlock.V9, landlock.V10, landlock.V11,
}

func kernelABI() (abi, error) {
	version, err := ll.LandlockGetABIVersion()
	if errors.Is(err, unix.EOPNOTSUPP) {
		return 0, errors.New("the kernel has Landlock turned off; add landlock to its lsm= boot parameter")
	}
	if err != nil {
		return 0, fmt.Errorf("it takes Landlock, from Linux 5.13 on, which this kernel or container does not offer (%w)", err)
	}
	_, err = unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	if err != nil {
		return 0, fmt.Errorf("it takes seccomp, which this kernel does not offer (%w)", err)
	}
	if abi(version) >= abiSignals && !threadSignalsFixed() {
		return abiSignals - 1, nil
	}
	return abi(min(version, len(configs))), nil
}

// threadSignalsFixed reports whether a confined thread may signal the others
// of its process, as Go's scheduler must. That is Landlock's second erratum.
func threadSignalsFixed() bool {
	errata, err := ll.LandlockGetErrata()
	return err == nil && errata&0b10 != 0
}

func (v abi) config() landlock.Config { return configs[v-1] }

// gaps leaves out truncation, which the seccomp filter makes up for.
func (v abi) gaps() []string {
	var gaps []string
	if v < abiMoves {
		gaps = append(gaps, v.lacks(abiMoves, "cannot rename or link a file from one of its folders into another"))
	}
	if v < abiSignals {
		gaps = append(gaps, v.lacks(abiSignals, "can signal other processes of this user, Ringback included, and connect to abstract Unix sockets"))
	}
	if v < abiSockets {
		gaps = append(gaps, v.lacks(abiSockets, "can connect to the Unix sockets that this user can, such as a database's or Docker's"))
	}
	return gaps
}

func (v abi) lacks(needed abi, effect string) string {
	return fmt.Sprintf("a command %s (this kernel has Landlock version %d, not %d)", effect, v, needed)
}

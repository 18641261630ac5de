//go:build unix

package blob

import (
	"fmt"
	"os"
	"syscall"
)

// FileID returns what a file or folder keeps when it is renamed, and its copy does not have.
// The device is left out, since its number can change at each boot.
func FileID(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino), nil
}

package blob

import (
	"fmt"
	"os"
	"syscall"
)

// FileID returns what a file or folder keeps when it is renamed, and its copy does not have.
func FileID(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	err = syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info)
	return fmt.Sprintf("%d-%d", info.FileIndexHigh, info.FileIndexLow), err
}

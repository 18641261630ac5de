package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// fileArg is one argument of submit: a path, a URL or standard input.
type fileArg struct {
	argument string
	isURL    bool
	// size is negative for a pipe, which can be read only once.
	size int64
}

// findFiles checks every file before any is sent.
func findFiles(arguments []string) (args []fileArg, err error) {
	for _, argument := range arguments {
		s := fileArg{argument: argument, isURL: strings.HasPrefix(argument, "https://") || strings.HasPrefix(argument, "http://")}
		if !s.isURL {
			s.size, err = sizeOf(argument)
		}
		if err != nil {
			return nil, err
		}
		args = append(args, s)
	}
	return args, nil
}

func sizeOf(path string) (int64, error) {
	if path == standardStream {
		return -1, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, fileError(err)
	case info.IsDir():
		return 0, fmt.Errorf("%s is a folder; name its files, as in %s", path, filepath.Join(path, "*"))
	case !info.Mode().IsRegular():
		return -1, nil
	}
	return info.Size(), nil
}

// totalSize is negative if it is not known.
func totalSize(args []fileArg) (size int64) {
	for _, s := range args {
		if s.size < 0 {
			return -1
		}
		size += s.size
	}
	return size
}

package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"

	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// command is a command line whose program has been found.
type command struct {
	program string
	*cmdline.Line
}

func parseCommand(args []string) (*command, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("there is no command; give one after --, as in: -- pdftotext {input} {output}")
	}
	program, err := findProgram(args[0])
	if err != nil {
		return nil, err
	}
	line, err := cmdline.Parse(args)
	if err != nil {
		return nil, err
	}
	return &command{program: program, Line: line}, nil
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("the program %s is not executable; run chmod +x on it, or name its interpreter first", name)
	case errors.Is(err, exec.ErrDot):
		return "", fmt.Errorf("the program %s is in the current folder; write ./%[1]s", name)
	case strings.Contains(name, " "):
		return "", fmt.Errorf("there is no program %q; no shell is involved, so give each argument separately", name)
	}
	return "", fmt.Errorf("the program %s was not found; install it or give its full path", name)
}

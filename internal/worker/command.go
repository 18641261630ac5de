package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// placeholder names a file of a run.
type placeholder string

const (
	inputFile  placeholder = "input"
	outputFile placeholder = "output"
	resultFile placeholder = "result"
	errorFile  placeholder = "error"
	unitsFile  placeholder = "units"
)

var (
	placeholders = []placeholder{inputFile, outputFile, resultFile, errorFile, unitsFile}
	// braces matches, in this order, a shell's ${name}, the escape {{name}}, and {name} with any extension.
	braces = regexp.MustCompile(`\$\{\w+\}|\{(\{[A-Za-z][\w-]*\})\}|\{([A-Za-z][\w-]*)\}((?:\.[A-Za-z0-9]+)*)`)
)

// command is a command line with its placeholders found.
type command struct {
	program string
	args    [][]piece
	uses    map[placeholder]bool
	// extensions holds what follows a placeholder, such as .pdf. The first that is given counts.
	extensions map[placeholder]string
}

// piece is literal text, followed by a file's path if file is set.
type piece struct {
	text      string
	file      placeholder
	extension string
}

func parseCommand(args []string) (*command, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("there is no command; give one after --, as in: -- pdftotext {input} {output}")
	}
	program, err := findProgram(args[0])
	if err != nil {
		return nil, err
	}
	c := &command{
		program:    program,
		args:       [][]piece{{{text: args[0]}}},
		uses:       map[placeholder]bool{},
		extensions: map[placeholder]string{},
	}
	for _, arg := range args[1:] {
		pieces, err := parseArgument(arg)
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, pieces)
		for _, p := range pieces {
			if p.file == "" {
				continue
			}
			c.uses[p.file] = true
			if c.extensions[p.file] == "" {
				c.extensions[p.file] = p.extension
			}
		}
	}
	return c, nil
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

func parseArgument(arg string) ([]piece, error) {
	// A script for sh, awk or python has braces of its own, which are no mistakes.
	script := strings.ContainsAny(arg, " \t\n")
	var pieces []piece
	done := 0
	for _, m := range braces.FindAllStringSubmatchIndex(arg, -1) {
		before := arg[done:m[0]]
		switch {
		case m[2] >= 0:
			pieces = append(pieces, piece{text: before + arg[m[2]:m[3]]})
		case m[4] < 0:
			continue
		case slices.Contains(placeholders, placeholder(arg[m[4]:m[5]])):
			pieces = append(pieces, piece{text: before, file: placeholder(arg[m[4]:m[5]]), extension: arg[m[6]:m[7]]})
		case script:
			continue
		default:
			return nil, fmt.Errorf("{%s} is not a placeholder; use {input}, {output}, {result}, {error} or {units}, or write {{%[1]s}} to pass it as text", arg[m[4]:m[5]])
		}
		done = m[1]
	}
	return append(pieces, piece{text: arg[done:]}), nil
}

// expand returns the arguments with each placeholder replaced by its path.
func (c *command) expand(path func(file placeholder, extension string) string) []string {
	args := make([]string, len(c.args))
	for i, pieces := range c.args {
		for _, p := range pieces {
			args[i] += p.text
			if p.file != "" {
				args[i] += path(p.file, p.extension)
			}
		}
	}
	return args
}

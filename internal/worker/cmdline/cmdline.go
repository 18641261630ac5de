// Package cmdline owns the placeholders of a queue's command: finding them,
// and turning them into the arguments of one run.
package cmdline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// File is a placeholder that stands for a path.
type File string

// The files of a run.
const (
	Input   File = "input"
	Inputs  File = "inputs"
	Output  File = "output"
	Outputs File = "outputs"
	Result  File = "result"
	Error   File = "error"
	Units   File = "units"
)

var files = []File{Input, Inputs, Output, Outputs, Result, Error, Units}

// braces matches, in this order, a shell's ${name}, the escape {{name}}, {input.member}, and {name} with any extension.
var braces = regexp.MustCompile(`\$\{\w+\}` +
	`|\{(?P<escaped>\{(?:[A-Za-z][\w-]*|input\.[^{}\s]+)\})\}` +
	`|\{input\.(?P<member>[^{}\s]+)\}` +
	`|\{(?P<file>[A-Za-z][\w-]*)\}(?P<extension>(?:\.[A-Za-z0-9]+)*)`)

// Line is a command line with its placeholders found.
type Line struct {
	args []argument
	// extensions has an entry for each file that is used: what follows it, such as .pdf. The first that is given counts.
	extensions map[File]string
	members    []string
}

// argument is one word of a command line.
type argument []piece

// piece is literal text, a file's path, or a member of the job's input. Only one of the three is set.
type piece struct {
	text      string
	file      File
	extension string
	member    string
}

// Parse finds the placeholders in a program's arguments. command starts with the program, which has none.
func Parse(command []string) (*Line, error) {
	line := &Line{extensions: map[File]string{}}
	for i, word := range command {
		if i == 0 {
			line.args = append(line.args, argument{{text: word}})
			continue
		}
		arg, err := parseArgument(word)
		if err != nil {
			return nil, err
		}
		line.add(arg)
	}
	for _, pair := range [][2]File{{Input, Inputs}, {Output, Outputs}} {
		if line.Uses(pair[0]) && line.Uses(pair[1]) {
			return nil, fmt.Errorf("{%s} and {%s} cannot go together; keep one", pair[0], pair[1])
		}
	}
	if line.Extension(Outputs) != "" {
		return nil, fmt.Errorf("{outputs} is a folder; name a file in it, as in {outputs}/page%s", line.Extension(Outputs))
	}
	err := line.checkScript(command)
	if err != nil {
		return nil, err
	}
	return line, nil
}

func (l *Line) add(arg argument) {
	l.args = append(l.args, arg)
	for _, p := range arg {
		if p.file != "" && l.extensions[p.file] == "" {
			l.extensions[p.file] = p.extension
		}
		if p.member != "" && !slices.Contains(l.members, p.member) {
			l.members = append(l.members, p.member)
		}
	}
}

func parseArgument(word string) (argument, error) {
	// A script for sh, awk or python has braces of its own, which are no mistakes.
	script := strings.ContainsAny(word, " \t\n")
	var arg argument
	done := 0
	for _, at := range braces.FindAllStringIndex(word, -1) {
		p := parsePlaceholder(word[at[0]:at[1]])
		unknown := p.file != "" && !slices.Contains(files, p.file)
		if unknown && script {
			continue
		}
		if unknown {
			return nil, fmt.Errorf("{%s} is not a placeholder; use {input}, {inputs}, {input.NAME}, {output}, {outputs}, {result}, {error} or {units}, or write {{%[1]s}} to pass it as text", p.file)
		}
		arg = append(arg, piece{text: word[done:at[0]]}, p)
		done = at[1]
	}
	return append(arg, piece{text: word[done:]}), nil
}

// parsePlaceholder reads one match of [braces].
func parsePlaceholder(match string) piece {
	groups := braces.FindStringSubmatch(match)
	group := func(name string) string { return groups[braces.SubexpIndex(name)] }
	switch {
	case group("escaped") != "":
		return piece{text: group("escaped")}
	case group("member") != "":
		return piece{member: group("member")}
	case group("file") != "":
		return piece{file: File(group("file")), extension: group("extension")}
	}
	return piece{text: match}
}

// Uses reports whether the command names a file.
func (l *Line) Uses(file File) bool {
	_, used := l.extensions[file]
	return used
}

// Extension returns what follows a file's placeholder, such as .pdf.
func (l *Line) Extension(file File) string { return l.extensions[file] }

func (a argument) uses(file File) bool {
	return slices.ContainsFunc(a, func(p piece) bool { return p.file == file })
}

// firstMember returns the first member that the argument names, or "".
func (a argument) firstMember() string {
	for _, p := range a {
		if p.member != "" {
			return p.member
		}
	}
	return ""
}

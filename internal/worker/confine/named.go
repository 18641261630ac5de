//go:build linux && (amd64 || arm64)

package confine

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// namedPaths returns what the operator evidently means the command to read: the working
// folder, the programs on PATH, and the paths in its command line and variables.
func namedPaths(p Policy) []string {
	var paths []string
	for _, path := range p.unwritable([]string{p.Program}) {
		paths = programPaths(path)
	}
	for _, arg := range p.Args {
		for _, path := range p.unwritable(pathsIn(arg)) {
			paths = append(paths, programPaths(path)...)
		}
	}
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		for _, path := range p.unwritable(pathsIn(value)) {
			paths = append(paths, path)
			if name == "PATH" {
				paths = append(paths, installation(path))
			}
		}
	}
	paths = slices.DeleteFunc(paths, isCommonFolder)
	// A container or a service starts in / unless it is told otherwise.
	working := resolve(absolute("."))
	if working != "/" {
		paths = append(paths, working)
	}
	return paths
}

// unwritable leaves out the paths that the command may write. They are open
// already, and it could turn one into a link and so have any path opened.
func (p Policy) unwritable(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		path = absolute(path)
		return slices.ContainsFunc(p.Write, func(folder string) bool {
			folder = absolute(folder)
			return within(filepath.Clean(path), filepath.Clean(folder)) || within(linkChain(path)[0], resolve(folder))
		})
	})
}

// pathsIn returns the files and folders that text names, be it a path, an option such as --model=/srv/a, a list or a script.
func pathsIn(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=:,;|&<>()", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return !filepath.IsAbs(word) })
	var paths []string
	for _, word := range append(words, text) {
		info, err := os.Stat(word)
		if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			paths = append(paths, absolute(word))
		}
	}
	return paths
}

// programPaths returns a file with the folders that hold its modules and its interpreter.
func programPaths(path string) []string {
	path = absolute(path)
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return []string{path}
	}
	files := linkChain(path)
	interpreter := interpreterOf(path)
	if interpreter != "" {
		files = append(files, linkChain(interpreter)...)
	}
	folder, _ := filepath.Split(path)
	paths := []string{path, folder}
	for _, file := range files {
		paths = append(paths, filepath.Dir(file), installation(filepath.Dir(file)))
	}
	return paths
}

// installation returns the folder that holds the libraries of the programs in
// folder, as in a virtual environment, conda or pyenv.
func installation(folder string) string {
	folder = filepath.Clean(folder)
	if slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)) {
		return filepath.Dir(folder)
	}
	return folder
}

// interpreterOf returns the program on a script's #! line, or "".
func interpreterOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	rest, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(rest)
	if !isScript || len(words) == 0 {
		return ""
	}
	return absolute(words[0])
}

// isCommonFolder reports a folder that holds too much else to be opened for the sake of one file in it.
func isCommonFolder(path string) bool {
	home, _ := os.UserHomeDir()
	common := []string{"/", "/dev", sharedMemory, "/home", "/run", "/tmp", "/var", "/var/lib", "/var/tmp", os.TempDir(), home}
	path = resolve(path)
	return slices.ContainsFunc(common, func(folder string) bool { return folder != "" && resolve(absolute(folder)) == path })
}

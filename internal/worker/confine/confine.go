// Package confine owns what a command may reach: which files, which processes,
// and whether the network. It works on Linux, with Landlock and a seccomp filter.
package confine

import "os"

// Policy describes one command. Relative paths start at the working folder.
type Policy struct {
	// Program is the path of the command's program, and Args are its arguments.
	// The files that they name are readable.
	Program string
	Args    []string
	// Env holds NAME=VALUE entries. The paths among the values, and the programs on PATH, are readable.
	Env []string
	// Read and Write are further files and folders to open.
	Read, Write []string
	// Secrets are files and folders that stay closed whatever else is open. They need not exist yet.
	Secrets []string
	// TempPrefixes begin the names of temporary folders that belong to others.
	TempPrefixes []string
	NoNetwork    bool
}

// Run holds what one run of the command may reach beyond its [Policy].
type Run struct {
	// Folder is its own, to read and write.
	Folder string
	// Read lists files that it may read. They are trusted to hold no secret.
	Read []string
	// Stdin, if set, is a file that it may open again as /dev/stdin.
	Stdin *os.File
}

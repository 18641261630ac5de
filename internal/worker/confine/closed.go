//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// closedPaths are what a command must not reach. All are absolute, clean and free of links.
type closedPaths struct {
	secrets []string
	// skipped are entries that do not come along when their folder is opened, but may be named themselves.
	skipped []prefix
}

// prefix stands for the entries of folder whose names begin with name.
type prefix struct{ folder, name string }

func skippedEntries(tempPrefixes []string) []prefix {
	skipped := []prefix{{folder: "/dev"}}
	home, err := os.UserHomeDir()
	if err == nil {
		// Keys and tokens live in the hidden entries of a home folder.
		skipped = append(skipped, prefix{resolve(absolute(home)), "."})
	}
	for _, temp := range []string{os.TempDir(), "/tmp"} {
		for _, name := range tempPrefixes {
			skipped = append(skipped, prefix{resolve(absolute(temp)), name})
		}
	}
	return skipped
}

// secretAround returns the secret that path is or lies in, or "".
func (c closedPaths) secretAround(path string) string {
	for _, secret := range c.secrets {
		if within(path, secret) {
			return secret
		}
	}
	return ""
}

// beneath returns a path that a rule on folder would wrongly open, or "".
func (c closedPaths) beneath(folder string) string {
	for _, secret := range c.secrets {
		if within(secret, folder) {
			return secret
		}
	}
	for _, p := range c.skipped {
		if within(p.folder, folder) {
			return filepath.Join(p.folder, p.name+"*")
		}
	}
	return ""
}

func (c closedPaths) hasEntry(folder, name string) bool {
	for _, p := range c.skipped {
		if p.folder == folder && strings.HasPrefix(name, p.name) {
			return true
		}
	}
	return slices.Contains(c.secrets, filepath.Join(folder, name))
}

// hasFile reports whether a secret is this very file, under whatever name.
func (c closedPaths) hasFile(file *unix.Stat_t) bool {
	return slices.ContainsFunc(c.secrets, func(path string) bool {
		var secret unix.Stat_t
		err := unix.Stat(path, &secret)
		return err == nil && secret.Dev == file.Dev && secret.Ino == file.Ino
	})
}

// within reports whether path is folder or lies beneath it. Both are clean.
func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

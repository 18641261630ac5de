//go:build linux && (amd64 || arm64)

package confine

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// maxLinks is how many symbolic links the kernel follows in one path.
const maxLinks = 40

// secrets finds where the closed paths lead.
type secrets struct {
	given []string

	mu sync.Mutex
	// seen only grows: when a link moves on to a renewed key, the old key is still in use.
	seen map[string]bool
}

func newSecrets(paths []string) *secrets {
	s := &secrets{seen: map[string]bool{}}
	for _, path := range systemSecrets() {
		s.seen[path] = true
	}
	for _, path := range paths {
		s.given = append(s.given, absolute(path))
	}
	slices.Sort(s.given)
	s.given = slices.Compact(s.given)
	return s
}

// locations returns every path, free of links, at which a secret is or has been.
func (s *secrets) locations() []string {
	var found []string
	for _, path := range s.given {
		found = append(found, linkChain(path)...)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range found {
		// A pipe such as --config <(…) leads into /proc, which must stay whole.
		if !within(path, "/proc") {
			s.seen[path] = true
		}
	}
	return slices.Sorted(maps.Keys(s.seen))
}

// linkChain returns where path is and, if that is a link, each place that it leads through.
func linkChain(path string) []string {
	var chain []string
	for range maxLinks {
		folder, name := filepath.Split(strings.TrimRight(path, "/"))
		folder = resolve(folder)
		path = filepath.Join(folder, name)
		chain = append(chain, path)
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + "/" + target
		}
	}
	return chain
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	path = strings.TrimRight(path, "/")
	if path == "" {
		return "/"
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	folder, name := filepath.Split(path)
	return filepath.Join(resolve(folder), name)
}

// absolute does not clean the path, as filepath.Abs would: after a link, .. leads to the parent of its target.
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	working, _ := unix.Getwd() // If the folder is gone, so is all that was in it.
	return working + "/" + path
}

// systemSecrets returns what this user can read in /etc and others cannot,
// such as root's /etc/shadow and a group's /etc/ssl/private.
var systemSecrets = sync.OnceValue(func() []string {
	var paths []string
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		info, err := entry.Info()
		if err != nil || info.Mode()&unix.S_IROTH != 0 {
			return nil
		}
		if unix.Access(path, unix.R_OK) == nil {
			paths = append(paths, path)
		}
		if entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
	return paths
})

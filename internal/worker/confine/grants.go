//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// grant opens a file, or a folder and all beneath it.
type grant struct {
	path   string
	access access
	// fixed marks a path whose links were followed at the start. The others
	// are followed for each run, so that a link may move on to a new release.
	fixed bool
}

const sharedMemory = "/dev/shm"

// The patterns of the paths that every command gets.
var (
	systemFiles = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/gnu/store", "/proc", "/sys",
		// The rest of /var belongs to other services.
		"/var/cache/fontconfig", "/var/spool/libreoffice", "/var/lib/libreoffice", "/var/lib/ghostscript", "/var/lib/tex*",
		"/var/lib/?spell", "/var/lib/mecab", "/var/lib/clamav", "/var/lib/gems", "/var/lib/xml-core", "/var/lib/ca-certificates",
	}
	devices = []string{
		"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/accel",
	}
	// userServices tell a program its user's name, as under systemd's DynamicUser.
	userServices = []string{"/run/systemd/userdb", "/var/lib/sss/pipes/nss"}
	nameServices = []string{"/run/systemd/resolve", "/run/nscd"}
)

// plan works out the sandbox's grants, and refuses a policy that opens a secret.
func (s *Sandbox) plan(p Policy) error {
	closed := closedPaths{secrets: s.secrets.locations(), skipped: s.skipped}
	err := checkPaths(p, closed)
	if err != nil {
		return err
	}
	for _, path := range p.Write {
		s.grants = append(s.grants, grant{path: resolve(absolute(path)), access: write, fixed: true})
	}
	s.grantSystem(systemFiles, read)
	s.grantSystem(devices, useDevice)
	s.grantSystem(userServices, connect)
	if !p.NoNetwork {
		s.grantSystem(nameServices, read|connect)
	}
	holds := closed.beneath(resolve(sharedMemory))
	if holds == "" {
		s.grantSystem([]string{sharedMemory}, shareMemory)
	} else {
		s.gaps = append(s.gaps, fmt.Sprintf("a command cannot use %s, as Python's multiprocessing does, since it holds %s", sharedMemory, holds))
	}
	// resolv.conf is often a link into /run.
	paths := slices.Concat(p.unwritable(p.Read), namedPaths(p), []string{"/etc/resolv.conf"})
	for i, path := range paths {
		paths[i] = absolute(path)
	}
	slices.Sort(paths) // A folder so comes before what is in it.
	for _, path := range paths {
		s.grantRead(path, closed)
	}
	return nil
}

func checkPaths(p Policy, closed closedPaths) error {
	for _, path := range slices.Concat([]string{p.Program}, p.Read, p.Write) {
		_, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("a path for the command: %w", err)
		}
		secret := closed.secretAround(resolve(absolute(path)))
		if secret != "" {
			return fmt.Errorf("the command cannot be given %s, since %s is closed to commands; move it elsewhere", path, secret)
		}
	}
	for _, path := range p.Write {
		holds := closed.beneath(resolve(absolute(path)))
		if holds != "" {
			return fmt.Errorf("the command cannot write to %s, which holds %s; name a folder of its own", path, holds)
		}
	}
	return nil
}

func (s *Sandbox) grantSystem(patterns []string, rights access) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // Its only error is a bad pattern.
		for _, path := range paths {
			path = resolve(path)
			if !within(path, "/usr") || path == "/usr" {
				s.grants = append(s.grants, grant{path: path, access: rights, fixed: true})
			}
		}
	}
}

// grantRead adds a path unless it is open already, since each rule costs every run some time.
func (s *Sandbox) grantRead(path string, closed closedPaths) {
	target := resolve(path)
	for _, g := range s.grants {
		if g.access != read {
			continue
		}
		// Outside the system's folders, a link that leads into g today may lead elsewhere tomorrow.
		inside := within(target, g.path) && (g.fixed || within(path, g.path))
		if g.path == path || inside && closed.beneath(g.path) == "" {
			return
		}
	}
	s.grants = append(s.grants, grant{path: path, access: read})
}

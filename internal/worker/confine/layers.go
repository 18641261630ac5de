//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// layers are the descriptors of a run's rulesets. It may do only what all of them allow.
type layers []int

func (l layers) close() {
	for _, fd := range l {
		_ = unix.Close(fd)
	}
}

// layers looks at the disk anew for each run, since scripts and keys are replaced while Ringback runs.
func (s *Sandbox) layers(run Run) (layers, error) {
	var inEtc, elsewhere []string
	for _, path := range s.secrets.locations() {
		if within(path, "/etc") {
			inEtc = append(inEtc, path)
		} else {
			elsewhere = append(elsewhere, path)
		}
	}
	config := s.abi.config()
	own, err := newRuleset(access(config.HandledAccessFS), config.Scoped, closedPaths{secrets: elsewhere, skipped: s.skipped})
	if err != nil {
		return nil, err
	}
	err = errors.Join(own.allowRun(run), own.allowGrants(s.grants))
	if err != nil {
		own.close()
		return nil, err
	}
	if len(inEtc) == 0 {
		return layers{own.fd}, nil
	}
	shared, err := s.etc.open(s.abi, inEtc)
	if err != nil {
		own.close()
		return nil, err
	}
	// Each layer copies the rules of those before it, so the large one goes last.
	return layers{own.fd, shared}, nil
}

func (r *ruleset) allowRun(run Run) error {
	errs := []error{r.allow(unix.AT_FDCWD, run.Folder, write)}
	for _, path := range run.Read {
		errs = append(errs, r.allow(unix.AT_FDCWD, resolve(path), read))
	}
	if run.Stdin != nil {
		errs = append(errs, r.addRule(int(run.Stdin.Fd()), ll.AccessFSReadFile))
	}
	return errors.Join(errs...)
}

func (r *ruleset) allowGrants(grants []grant) error {
	for _, g := range grants {
		path := g.path
		if !g.fixed {
			path = resolve(path)
		}
		if r.closed.secretAround(path) != "" {
			continue
		}
		err := r.allowTree(path, g.access)
		if err != nil {
			return err
		}
	}
	return nil
}

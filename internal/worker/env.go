package worker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// basics are the variables that programs need to run at all, and that hold no
// secrets. Those from SYSTEMROOT on are Windows's.
var basics = []string{
	"PATH", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
}

// environment returns what a command gets of the worker's variables and its
// queue's. Of two entries with one name, os/exec keeps the later.
func environment(listed []string) []string {
	env := pythonUserBase()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(basics, strings.ToUpper(name)) || strings.HasPrefix(name, "LC_") {
			env = append(env, entry)
		}
	}
	for _, entry := range listed {
		name, value, given := strings.Cut(entry, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// pythonUserBase keeps what pip install --user installed in reach, which Python would look for in the run's HOME.
func pythonUserBase() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	base := filepath.Join(home, ".local")
	installed, _ := filepath.Glob(filepath.Join(base, "lib", "python*"))
	if len(installed) == 0 {
		return nil
	}
	return []string{"PYTHONUSERBASE=" + base}
}

// prependPath puts folder first on the PATH of env.
func prependPath(env []string, folder string) []string {
	path := os.Getenv("PATH")
	for _, entry := range env {
		value, found := strings.CutPrefix(entry, "PATH=")
		if found {
			path = value
		}
	}
	if path != "" {
		folder += string(os.PathListSeparator) + path
	}
	return append(env, "PATH="+folder)
}

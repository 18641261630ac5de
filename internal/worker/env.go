package worker

import (
	"os"
	"slices"
	"strings"
)

// basics are the variables that programs need to run at all, and that hold no
// secrets. Those from SYSTEMROOT on are Windows's.
var basics = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
}

// environment returns what every run of a command gets. Of two entries with one name, os/exec keeps the later.
func environment(listed []string, bin, url string) []string {
	var env []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(basics, strings.ToUpper(name)) || strings.HasPrefix(name, "LC_") {
			env = append(env, entry)
		}
	}
	env = append(env, "RINGBACK_URL="+url)
	path := os.Getenv("PATH")
	for _, entry := range listed {
		name, value, given := strings.Cut(entry, "=")
		if !given {
			if value, given = os.LookupEnv(name); !given {
				continue
			}
		}
		if name == "PATH" {
			path = value
		}
		env = append(env, name+"="+value)
	}
	if path != "" {
		bin += string(os.PathListSeparator) + path
	}
	return append(env, "PATH="+bin)
}

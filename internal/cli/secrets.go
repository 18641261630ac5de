package cli

import (
	"os"
	"path/filepath"

	"github.com/ringback-dev/ringback/internal/config"
)

// serviceData is the data folder of the systemd unit.
const serviceData = "/var/lib/ringback"

// secretPaths returns the config file, and the data and keys of a server on this machine:
// those that the file or the variables name, and the data folders in the usual places.
func (s settings) secretPaths(configFile string) []string {
	paths := serverSecrets(func(name string) string { return os.Getenv(variable(name)) })
	inFile := serverSecrets(func(name string) string {
		values := s.file[name].Values
		if len(values) == 0 {
			return ""
		}
		return values[0]
	})
	paths = append(paths, inFile...)
	usual := config.Default().Data
	candidates := []string{usual, serviceData}
	// A backup, or a data folder that only the server's flags name, shows by its database.
	databases, _ := filepath.Glob("*/ringback.db")
	for _, path := range databases {
		candidates = append(candidates, filepath.Dir(path))
	}
	if configFile != "" {
		paths = append(paths, configFile)
		// The server may have been started in the file's folder, and this process elsewhere.
		for _, path := range append(inFile, usual) {
			if !filepath.IsAbs(path) {
				candidates = append(candidates, filepath.Join(filepath.Dir(configFile), path))
			}
		}
	}
	for _, path := range candidates {
		_, err := os.Stat(path)
		if err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// serverSecrets returns the secret paths of a server whose settings have the given values.
func serverSecrets(value func(flag string) string) []string {
	server := config.Server{
		Places: config.Places{Data: value("data"), Database: value("database"), Blobs: value("blobs")},
		TLSKey: value("tls-key"),
		NATS:   config.NATS{Credentials: value("nats-credentials")},
	}
	return server.SecretPaths()
}

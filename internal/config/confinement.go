package config

import (
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// Confinement says what the commands of a process may reach.
type Confinement struct {
	Unconfined bool `help:"Run commands with all the access of this user, to Ringback's keys and data too."`
	MaxRunDisk Size `default:"10GiB" help:"What one run of a command may keep in its folder, HOME and TMPDIR together."`
	// Secrets are the files and folders that no command may reach.
	Secrets []string `kong:"-"`
}

// CheckLimits returns the first mistake in these settings.
func (c Confinement) CheckLimits() error { return positive("max-run-disk", c.MaxRunDisk) }

// SecretPaths returns the files and folders in which these settings, and the
// libraries that act on them, have Ringback keep its data and find its keys.
func (s *Server) SecretPaths() []string {
	paths := slices.Concat(s.Secrets, []string{s.Data, s.TLSKey, s.NATS.Credentials})
	blobs, err := url.Parse(strings.TrimSpace(s.Blobs))
	if err == nil && blobs.Scheme == "file" {
		paths = append(paths, filepath.FromSlash(blobs.Host+blobs.Path))
	}
	database, err := url.Parse(strings.TrimSpace(s.Database))
	if err == nil {
		query := database.Query()
		paths = slices.Concat(paths, query["passfile"], query["servicefile"], query["sslkey"])
	}
	for _, name := range secretVariables {
		paths = append(paths, os.Getenv(name))
	}
	for _, home := range homeFolders() {
		for _, name := range homeSecrets {
			paths = append(paths, filepath.Join(home, name))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// Where the clients of S3 and PostgreSQL, and systemd, have credentials.
var (
	secretVariables = []string{
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY", "CREDENTIALS_DIRECTORY",
	}
	homeSecrets = []string{".aws", ".pgpass", ".pg_service.conf", ".postgresql"}
)

// homeFolders returns both HOME and the home in the user database, since libraries differ in which they read.
func homeFolders() []string {
	var homes []string
	home, err := os.UserHomeDir()
	if err == nil {
		homes = append(homes, home)
	}
	current, err := user.Current()
	if err == nil && current.HomeDir != "" {
		homes = append(homes, current.HomeDir)
	}
	return homes
}

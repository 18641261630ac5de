package config

import (
	"fmt"
	"strings"
)

// validateCORS also spells each origin as a browser sends it, with no slash and no default port.
func (s *Server) validateCORS() error {
	for i, given := range s.CORSOrigin {
		site := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(given), "/"))
		if site != "*" && !origin.MatchString(site) {
			return fmt.Errorf("--cors-origin: %q is not an origin such as https://app.example.com, with no path", given)
		}
		defaultPort := ":80"
		if strings.HasPrefix(site, "https:") {
			defaultPort = ":443"
		}
		s.CORSOrigin[i] = strings.TrimSuffix(site, defaultPort)
	}
	return nil
}

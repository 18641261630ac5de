package httpworker

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The headers that Ringback sends with a job, and the one that it reads from the answer.
const (
	jobHeader     = "Ringback-Job-Id"
	accountHeader = "Ringback-Account"
	unitsHeader   = "Ringback-Units"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// headers are the operator's, with their variables filled in.
type headers struct {
	http.Header
	// secrets are the variables' values, and that of Authorization.
	secrets []string
}

func expandHeaders(given map[string]string) (headers, error) {
	h := headers{Header: http.Header{}}
	for name, template := range given {
		var missing string
		value := variable.ReplaceAllStringFunc(template, func(match string) string {
			// A variable read from a file often ends in a line break.
			secret := strings.TrimSpace(os.Getenv(match[len("${") : len(match)-len("}")]))
			if secret == "" {
				missing = match
			}
			h.secrets = append(h.secrets, secret)
			return secret
		})
		if missing != "" {
			return h, fmt.Errorf("headers: %s needs the variable %s, which is not set", name, missing)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return h, fmt.Errorf("headers: the value of %s holds a line break or another control character", name)
		}
		h.Set(name, value)
	}
	words := strings.Fields(h.Get("Authorization"))
	if len(words) > 0 {
		h.secrets = append(h.secrets, words[len(words)-1])
	}
	return h, nil
}

// redact removes the secrets from a service's text, which may quote a key that it refuses.
func (h headers) redact(text string) string {
	const shortest = 6 // Anything shorter is no key, and would match by chance.
	for _, secret := range h.secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

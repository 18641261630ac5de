package dashboard

import (
	"strings"

	"github.com/ringback-dev/ringback/internal/delivery"
)

// maxArgument is under the 128 KiB that Linux allows one argument of a program.
const maxArgument = 100 << 10

// curl returns a command for a POSIX shell that sends a delivery's exact body, signed as of now.
func curl(r delivery.Request, body string) string {
	lines := []string{"curl --include --globoff " + quote(r.URL)}
	for _, h := range r.Fresh {
		lines = append(lines, "--header "+quote(h.Name+": "+h.Value))
	}
	if len(body) > maxArgument {
		return "printf %s " + quote(body) + " | " + strings.Join(append(lines, "--data-binary @-"), " \\\n  ")
	}
	return strings.Join(append(lines, "--data-raw "+quote(body)), " \\\n  ")
}

// A page would turn a carriage return into a line feed, and a terminal may take a pasted tab for a key.
var quoter = strings.NewReplacer(`'`, `'\''`, "\r", `'"$(printf '\r')"'`, "\t", `'"$(printf '\t')"'`)

func quote(text string) string { return "'" + quoter.Replace(text) + "'" }

package filename

import (
	"fmt"
	"strings"
)

// Distinct returns names in which a repeated one is numbered, as in "a (2).pdf".
// Case does not tell names apart, since on some systems it does not tell files apart.
func Distinct(names []string) []string {
	// last holds each name that is taken, with the highest number that its repeats have got.
	last := map[string]int{}
	distinct := make([]string, len(names))
	for i, name := range names {
		key := strings.ToLower(name)
		candidate := name
		for last[strings.ToLower(candidate)] > 0 {
			last[key]++
			candidate = numbered(name, last[key])
		}
		last[strings.ToLower(candidate)] = 1
		distinct[i] = candidate
	}
	return distinct
}

func numbered(name string, n int) string {
	extension := Extension(name)
	if len(extension) > maxExtensionBytes {
		extension = ""
	}
	end := fmt.Sprintf(" (%d)%s", n, extension)
	stem := strings.TrimSuffix(name, extension)
	stem = stem[:min(len(stem), maxBytes-len(end))]
	return strings.ToValidUTF8(stem, "") + end
}

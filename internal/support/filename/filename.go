// Package filename owns the names of jobs' files: what is kept of one, and how it travels in a header.
package filename

import (
	"errors"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

const (
	maxBytes = 255
	// A name that is too long keeps so much of its start, and an extension of up to so many bytes.
	keptBytes         = 100
	maxExtensionBytes = 20
)

// compressed matches the end of a name such as scan.nii.gz, whose format is in the extension before the last.
var compressed = regexp.MustCompile(`(?i)\.[a-z][a-z0-9]{0,9}\.(gz|bz2|xz|zst|lz|lz4|lzma|br|z)$`)

// Extension returns a name's extension with its dot, or both of a compressed file's.
func Extension(name string) string {
	if both := compressed.FindString(name); both != "" {
		return both
	}
	return path.Ext(name)
}

// Clean returns the last part of a name as a client gave it, on any system, cut to a length that keeps its extension.
func Clean(name string) (string, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", errors.New("the file's name holds a line break or another control character")
	}
	name = strings.ToValidUTF8(name, "_")
	if name == "" || name == "." || name == ".." {
		return "file", nil
	}
	if len(name) <= maxBytes {
		return name, nil
	}
	extension := Extension(name)
	if len(extension) > maxExtensionBytes {
		extension = ""
	}
	return textfile.Head(name, keptBytes) + extension, nil
}

// Mend is [Clean] for a name that nobody can be asked to correct.
func Mend(name string) string {
	name, _ = Clean(strings.Join(strings.FieldsFunc(name, unicode.IsControl), "_")) // it refuses only those
	return name
}

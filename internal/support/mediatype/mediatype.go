// Package mediatype owns the types of jobs' files: telling one from its
// content, matching it to what a queue accepts, and naming it to customers.
package mediatype

import (
	"bytes"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// HeadBytes is how much of a file's start [Detect] looks at.
const HeadBytes = 16 << 10

const (
	unknown = "application/octet-stream"
	text    = "text/plain"
	zip     = "application/zip"
	// compound is the container of .doc, .xls and .ppt. Which of them it holds is often written only at its end.
	compound = "application/x-ole-storage"
)

// The library's own limit, 4 KiB, ends before the part that tells a .docx with a thumbnail from a zip.
func init() { mimetype.SetLimit(HeadBytes) }

// Detect returns the type of a file, without parameters. head is its first [HeadBytes], or all of a shorter file.
func Detect(head []byte) string {
	if len(head) == 0 {
		return unknown
	}
	detected, _, _ := strings.Cut(mimetype.Detect(head).String(), ";")
	if detected == unknown && unmarkedUTF16(head) {
		return text
	}
	return detected
}

// unmarkedUTF16 recognizes UTF-16 with no byte-order mark, if it starts in a Latin script: every other byte is zero.
func unmarkedUTF16(head []byte) bool {
	head = head[:min(len(head), 64)]
	if len(head) < 4 || len(head)%2 != 0 {
		return false
	}
	low, high := 0, 1
	if head[0] == 0 {
		low, high = 1, 0
	}
	for i := 0; i < len(head); i += 2 {
		printable := head[i+low] >= ' ' || bytes.IndexByte([]byte("\t\r\n"), head[i+low]) >= 0
		if head[i+high] != 0 || !printable {
			return false
		}
	}
	return true
}

// Package textfile reads text as people save it: UTF-8, or UTF-8 or UTF-16
// behind the byte-order mark that Windows editors and PowerShell write.
package textfile

import (
	"bytes"
	"fmt"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the file's text as UTF-8 with no byte-order mark.
func Read(path string) ([]byte, error) {
	b, err := os.ReadFile(path)
	return Decode(b), err
}

// Decode returns b as UTF-8 with no byte-order mark. Input without a mark is
// returned as it is, uncopied.
func Decode(b []byte) []byte {
	if !marked(b) {
		return b
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), b)
	if err != nil {
		return b // the caller's parser says where it is wrong
	}
	return text
}

// Misencoded says where decoded text is still not UTF-8, which a parser would call a stray character. It is nil for text that is.
func Misencoded(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		// UTF-16 with no mark is valid UTF-8, but half of it is NULs.
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d is not UTF-8 text; save it as UTF-8", number)
		}
	}
	return nil
}

func marked(b []byte) bool {
	return bytes.HasPrefix(b, []byte("\xef\xbb\xbf")) ||
		bytes.HasPrefix(b, []byte("\xff\xfe")) ||
		bytes.HasPrefix(b, []byte("\xfe\xff"))
}

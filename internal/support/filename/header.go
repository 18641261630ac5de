package filename

import (
	"mime"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Decode undoes what senders do to a Content-Disposition's filename, beyond the header's own syntax.
// .NET writes a name that is not ASCII as an encoded word, and browsers and curl write a quote as %22.
func Decode(parameter string) string {
	decoded, err := new(mime.WordDecoder).Decode(parameter)
	if err == nil {
		return decoded
	}
	return strings.ReplaceAll(parameter, "%22", `"`)
}

// Attachment returns the Content-Disposition of a download. A name that is not ASCII goes in
// filename*, and also in a plain filename for clients such as curl, as RFC 6266 advises.
func Attachment(name string) string {
	exact := mime.FormatMediaType("attachment", map[string]string{"filename": name})
	extended, isExtended := strings.CutPrefix(exact, "attachment; filename*=")
	if !isExtended {
		return exact
	}
	return `attachment; filename="` + plain(name) + `"; filename*=` + extended
}

// plain drops accents, and replaces all else that is not ASCII or that clients would unescape.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r > '~', r < ' ', strings.ContainsRune(`"\%`, r):
			return '_'
		}
		return r
	}, norm.NFD.String(name))
}

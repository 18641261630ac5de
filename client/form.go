package client

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// form sends fields, and then each file as a part named "file". The form is
// written around the files' places, so that they pass through no buffer.
func (r *request) form(fields url.Values, files []File) *request {
	var text bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&text)
	written := func() io.Reader { return bytes.NewReader(bytes.Clone(text.Next(text.Len()))) }

	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			_ = form.WriteField(name, value)
		}
	}
	var parts []io.Reader
	for _, file := range files {
		// A control character would break the part's header.
		name := strings.Join(strings.FieldsFunc(file.Name, unicode.IsControl), "")
		_, _ = form.CreateFormFile("file", cmp.Or(name, "file"))
		parts = append(parts, written(), file.Content)
	}
	_ = form.Close()
	parts = append(parts, written())

	r.header.Set("Content-Type", form.FormDataContentType())
	r.body = newBody(parts...)
	r.uploads = true
	return r
}

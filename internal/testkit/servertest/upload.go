package servertest

import (
	"bytes"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
)

// Part is one part of a multipart form: a file if it has a FileName, else a field.
type Part struct{ Name, FileName, Content string }

// Field returns a part that is no file.
func Field(name, value string) Part { return Part{Name: name, Content: value} }

// File returns a part that is a file.
func File(name, fileName, content string) Part { return Part{name, fileName, content} }

// Form encodes parts, under a new boundary each time.
func Form(parts ...Part) (body, contentType string) {
	var buf bytes.Buffer
	form := multipart.NewWriter(&buf)
	for _, p := range parts { // a buffer takes every write
		if p.FileName == "" {
			_ = form.WriteField(p.Name, p.Content)
			continue
		}
		w, _ := form.CreateFormFile(p.Name, p.FileName)
		_, _ = w.Write([]byte(p.Content))
	}
	_ = form.Close()
	return buf.String(), form.FormDataContentType()
}

// Upload sends parts as a multipart form, as curl -F would.
func (c Caller) Upload(route string, parts ...Part) Answer {
	c.t.Helper()
	body, contentType := Form(parts...)
	return c.Do(route, body, "Content-Type", contentType)
}

// Large returns content that is too large to be kept in the database.
func Large(start string) string { return start + strings.Repeat("0123456789", 4000) }

// Blobs returns the paths of the job files in the data folder.
func (s *Server) Blobs() (paths []string) {
	s.t.Helper()
	dir := filepath.Join(s.Config.Data, "files")
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), "installation") {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

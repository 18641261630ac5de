package mediatype_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/support/mediatype"
)

const docx = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

// archive returns a zip whose parts each hold 3,000 bytes that do not compress.
func archive(t *testing.T, names ...string) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range names {
		part, err := w.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		noise := make([]byte, 3000)
		_, _ = rand.Read(noise)
		_, _ = part.Write(noise)
	}
	_ = w.Close()
	return file.String()
}

func TestDetect(t *testing.T) {
	utf16 := strings.Join(strings.Split("Dear reader,\r\n", ""), "\x00") + "\x00"
	for _, c := range []struct{ content, want string }{
		{"%PDF-1.7\n", "application/pdf"},
		{strings.Repeat("\x01junk", 200) + "%PDF-1.4\n", "application/pdf"},
		{strings.Repeat("text ", 300) + "%PDF-1.4\n", "text/plain"},
		{"\xff\xfe" + utf16, "text/plain"},
		{"\xfe\xff\x00" + utf16[:len(utf16)-1], "text/plain"},
		{utf16, "text/plain"},
		{"caf\xe9\n", "text/plain"},
		{"[" + strings.Repeat("1,", mediatype.HeadBytes) + "1]", "application/json"},
		{archive(t, "[Content_Types].xml", "_rels/.rels", "docProps/thumbnail.jpeg", "word/document.xml"), docx},
		{archive(t, "notes.txt"), "application/zip"},
		{"\x00\x01\x02\x03", "application/octet-stream"},
		{"", "application/octet-stream"},
	} {
		got := mediatype.Detect([]byte(c.content[:min(len(c.content), mediatype.HeadBytes)]))
		if got != c.want {
			t.Errorf("%.30q is %s, want %s", c.content, got, c.want)
		}
	}
}

func TestAccepts(t *testing.T) {
	for _, c := range []struct {
		pattern, detected string
		want              bool
	}{
		{"Application/PDF", "application/pdf", true},
		{"application/x-pdf", "application/pdf", true},
		{"application/pdf", "text/plain", false},
		{"image/*", "image/png", true},
		{"image/*", "application/pdf", false},
		{"image/png", "image/apng", true},
		{"audio/*", "video/webm", true},
		{"video/*", "image/heic", false},
		{"video/mp4", "video/x-m4v", true},
		{"text/plain", "text/csv", true},
		{"text/*", "application/json", true},
		{"application/*", "text/plain", false},
		{"application/json", "text/plain", false},
		{"application/xml", "text/xml", true},
		{"text/markdown", "text/plain", true},
		{"application/zip", docx, false},
		{docx, "application/zip", false},
		{"*/*", "application/octet-stream", true},
	} {
		err := mediatype.CheckPattern(c.pattern)
		got := mediatype.Accepts([]string{c.pattern}, c.detected)
		if err != nil || got != c.want {
			t.Errorf("%s takes %s: %v, %v", c.pattern, c.detected, got, err)
		}
	}
	for _, pattern := range []string{"", "pdf", ".pdf", "image/jpg", "images/*", "text/plain; charset=utf-8"} {
		if mediatype.CheckPattern(pattern) == nil {
			t.Errorf("%q passes as a pattern", pattern)
		}
	}
}

func TestTheNameComesBeforeTheContent(t *testing.T) {
	for name, want := range map[string]string{"Table.CSV": "text/csv", "notes": "text/plain", "notes.odd": "text/plain"} {
		got := mediatype.Of(name, "text/plain")
		if got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestFilesFromLibreOfficeAreAcceptedAsWhatTheyAre(t *testing.T) {
	_, err := exec.LookPath("soffice")
	if err != nil {
		t.Skip("LibreOffice is not installed")
	}
	dir := t.TempDir()
	source := filepath.Join(dir, "long.txt")
	err = os.WriteFile(source, bytes.Repeat([]byte("A line of a long letter.\n"), 2000), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"doc", "docx", "odt"} {
		said, err := exec.Command("soffice", "-env:UserInstallation=file://"+dir, "--headless", "--convert-to", format, "--outdir", dir, source).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		file, err := os.ReadFile(filepath.Join(dir, "long."+format))
		if err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		detected := mediatype.Detect(file[:min(len(file), mediatype.HeadBytes)])
		if !mediatype.Accepts([]string{mediatype.Of("."+format, "")}, detected) || mediatype.Accepts([]string{"application/zip", "text/*"}, detected) {
			t.Errorf("a .%s is detected as %s", format, detected)
		}
	}
}

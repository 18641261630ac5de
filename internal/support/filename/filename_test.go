package filename

import (
	"mime"
	"slices"
	"strings"
	"testing"
)

func TestACompressedFileHasTwoExtensions(t *testing.T) {
	for name, want := range map[string]string{
		"scan.nii.gz": ".nii.gz", "A.TAR.XZ": ".TAR.XZ", "reads.v2.fastq.zst": ".fastq.zst",
		"log.2027.gz": ".gz", "a.gz": ".gz", "report.final.pdf": ".pdf", "README": "",
	} {
		if got := Extension(name); got != want {
			t.Errorf("%s has the extension %q, want %q", name, got, want)
		}
	}
	long, _ := Clean(strings.Repeat("€", 100) + ".nii.gz")
	if long != strings.Repeat("€", 33)+".nii.gz" {
		t.Errorf("a long name became %q", long)
	}
}

func TestADownloadHasItsExactNameAndAPlainOne(t *testing.T) {
	for name, want := range map[string]string{
		"a.pdf": "filename=a.pdf", `a "b".pdf`: `filename="a \"b\".pdf"`,
		"Bär.pdf": `filename="Bar.pdf"`, `請求 "5%".pdf`: `filename="__ _5__.pdf"`,
	} {
		header := Attachment(name)
		_, params, err := mime.ParseMediaType(header)
		if err != nil || params["filename"] != name || !strings.Contains(header, want) {
			t.Errorf("%s is sent as %s (%v)", name, header, err)
		}
	}
}

func TestDistinct(t *testing.T) {
	long := strings.Repeat("é", 125) + ".pdf"
	got := Distinct([]string{"a.pdf", "a (2).pdf", "A.PDF", "a.pdf", "b.tar.gz", "b.tar.gz", long, long})
	want := []string{"a.pdf", "a (2).pdf", "A (3).PDF", "a (4).pdf", "b.tar.gz", "b (2).tar.gz", long, strings.Repeat("é", 123) + " (2).pdf"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

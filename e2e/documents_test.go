//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

func named(name, content string) client.File {
	return client.File{Name: name, Content: strings.NewReader(content)}
}

// submitTo submits files to a queue. input may be empty.
func (s *server) submitTo(queue, input string, files ...client.File) (wire.Job, error) {
	job := wire.NewJob{Account: account, Queue: queue, Input: wire.NotNull([]byte(input))}
	return s.admin.SubmitFiles(deadline(s.t), job, files)
}

// outputAt returns one of a job's outputs.
func (s *server) outputAt(job wire.Job, index int) string {
	s.t.Helper()
	file := must(s.admin.OutputAt(deadline(s.t), job.ID, index))(s.t)
	defer file.Close()
	return string(must(io.ReadAll(file))(s.t))
}

func wantOutputNames(t *testing.T, job wire.Job, want ...string) {
	t.Helper()
	var names []string
	for _, output := range job.Outputs {
		names = append(names, output.Name)
	}
	if !slices.Equal(names, want) {
		t.Fatalf("the outputs are %q, want %q", names, want)
	}
}

func wantRefusal(t *testing.T, err error, field string) {
	t.Helper()
	p, _ := errors.AsType[*wire.Problem](err)
	if p == nil || p.Status != 422 || !strings.HasPrefix(p.Field, field) {
		t.Errorf("got %v, want a 422 for %s", err, field)
	}
}

// documentService runs the example as it is, but for the port of its HTTP worker.
func documentService(t *testing.T) *server {
	need(t, "pdfunite", "poppler-utils")
	need(t, "soffice", "libreoffice-writer-nogui")
	need(t, "ocrmypdf", "ocrmypdf")
	need(t, "python3", "python3")
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(inCheckout(t, "examples/document-service"))))(t)
	url := startProgram(t, dir, "python3", "PORT=0", "keywords.py").await("(" + anyURL + ")/")
	put(t, dir, "ringback.toml", strings.Replace(read(t, dir, "ringback.toml"), "http://127.0.0.1:8471", url, 1))
	return serve(t, "--config", dir+"/ringback.toml")
}

func TestExampleDocumentService(t *testing.T) {
	t.Parallel()
	s := documentService(t)
	dir := t.TempDir()
	run := func(queue, input string, files ...client.File) wire.Job {
		t.Helper()
		return s.finish(must(s.submitTo(queue, input, files...))(t), wire.JobSucceeded)
	}
	textOf := func(job wire.Job) string {
		put(t, dir, "out.pdf", s.outputAt(job, 0))
		return strings.Join(strings.Fields(shell(t, dir, "pdftotext out.pdf -")), " ")
	}

	_, err := s.submitTo("", "", named("a.pdf", pdf("a")))
	wantRefusal(t, err, "queue")
	wantAll(t, fmt.Sprint(err), "merge, ", "pages")

	var parts []client.File
	for n := range 11 {
		parts = append(parts, named(fmt.Sprintf("%c.pdf", 'z'-n), pdf(fmt.Sprint("p", n+1))))
	}
	merged := run("merge", "", parts...)
	want(t, "merged text", textOf(merged), "p1 p2 p3 p4 p5 p6 p7 p8 p9 p10 p11")
	_, err = s.submitTo("merge", "", named("a.pdf", pdf("a")), named("b.pdf", "no PDF"))
	wantRefusal(t, err, "file")
	damaged := must(s.submitTo("merge", "", named("a.pdf", pdf("a")), named("b.pdf", "%PDF-1.4 and no more")))(t)
	wantAll(t, s.finish(damaged, wire.JobFailed).Error.Message, "damaged")

	fromMerged := wire.NewJob{Account: account, Queue: "pages", FromJob: merged.ID, Input: []byte(`{"first":9,"dpi":72}`)}
	pages := s.finish(must(s.admin.Submit(deadline(t), fromMerged))(t), wire.JobSucceeded)
	wantOutputNames(t, pages, "page-09.png", "page-10.png", "page-11.png")
	want(t, "width at 72 dpi", must(png.DecodeConfig(strings.NewReader(s.outputAt(pages, 2))))(t).Width, 595)
	wantOutputNames(t, run("pages", `{"first":2,"last":2,"format":"jpeg"}`, named("a.pdf", s.outputAt(merged, 0))), "page-02.jpg")
	_, err = s.submitTo("pages", `{"dpi":9000}`, named("a.pdf", pdf("a")))
	wantRefusal(t, err, "input.dpi")
	outOfRange := must(s.submitTo("pages", `{"first":5}`, named("a.pdf", pdf("a"))))(t)
	wantAll(t, s.finish(outOfRange, wire.JobFailed).Error.Message, "no pages in that range")

	put(t, dir, "letter.txt", "Dear reader")
	shell(t, dir, "soffice --headless --convert-to docx letter.txt", "HOME="+dir)
	letter := run("office", "", named("Brief an Jürgen.docx", read(t, dir, "letter.docx")))
	wantOutputNames(t, letter, "Brief an Jürgen.pdf")
	want(t, "converted text", textOf(letter), "Dear reader")

	put(t, dir, "text.pdf", pdf("Scanned words"))
	shell(t, dir, "pdftoppm -r 120 -gray -png -singlefile text.pdf page; /usr/bin/python3 -m img2pdf page.png -o scan.pdf")
	scan := run("scan-to-text", "", named("scan.pdf", read(t, dir, "scan.pdf")))
	wantOutputNames(t, scan, "scan.txt")
	wantAll(t, s.outputAt(scan, 0), "Scanned words")

	keywords := run("keywords", `{"top":2}`, named("a.txt", "The ring, the bell\r\nand the Ring."), named("b.txt", "A bell for a café ring."))
	want(t, "keywords", strings.ReplaceAll(string(keywords.Result), " ", ""), `{"keywords":["ring","bell"]}`)
	want(t, "units", *keywords.Units, 2)
	latin1 := must(s.submitTo("keywords", "", named("a.txt", "caf\xe9")))(t)
	want(t, "the service's refusal", s.finish(latin1, wire.JobFailed).Error.Message, "A file is not UTF-8 text.")
}

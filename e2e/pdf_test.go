//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// pdf returns a document of one page that shows text.
func pdf(text string) string {
	content := fmt.Sprintf("BT /F1 18 Tf 72 720 Td (%s) Tj ET", text)
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	var body, xref strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&xref, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[2]d /Root 1 0 R >>\nstartxref\n%[4]d\n%%%%EOF\n",
		body.String(), len(objects)+1, xref.String(), body.Len())
}

func TestPDFFromCurlToVerifiedWebhooks(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	need(t, "pdftotext", "poppler-utils")
	s := serve(t, "--error", "1=This is no PDF.", "--", "pdftotext", "{input}", "{output}")
	key := must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key
	curl := func(args ...string) []byte {
		t.Helper()
		args = append([]string{"--silent", "--fail", "--noproxy", "*", "-H", "Authorization: Bearer " + key}, args...)
		return must(exec.CommandContext(deadline(t), "curl", args...).Output())(t)
	}

	path := writeFile(t, "отчёт å.pdf", pdf("Ring me back"))
	var job wire.Job
	if err := json.Unmarshal(curl("-F", "file=@"+path, "-F", "webhook_url="+s.callback, s.admin.URL()+"/v1/jobs"), &job); err != nil {
		t.Fatal(err)
	}
	done := s.wantWebhooks("job.queued", "job.running", "job.succeeded").Data
	if done.ID != job.ID || done.FileName != "отчёт å.pdf" {
		t.Errorf("the webhook is of %+v, want the job %s", done, job.ID)
	}
	want := must(exec.Command("pdftotext", path, "-").Output())(t)
	if got := curl(s.admin.URL() + done.OutputURL); !bytes.Equal(got, want) || !bytes.Contains(got, []byte("Ring me back")) {
		t.Errorf("downloaded %q, want %q", got, want)
	}

	curl("-F", "file=@"+writeFile(t, "fake.pdf", "plain text"), "-F", "webhook_url="+s.callback, s.admin.URL()+"/v1/jobs")
	failed := s.wantWebhooks("job.queued", "job.running", "job.failed")
	if *failed.Data.Error != (wire.JobError{Code: wire.CodeWorkerFailed, Message: "This is no PDF."}) || strings.Contains(failed.body, "Syntax") {
		t.Errorf("the customer is told %s", failed.body)
	}
	if logs := s.finish(failed.Data, wire.JobFailed).Logs; !strings.Contains(logs, "Syntax") {
		t.Errorf("the operator's logs are %q", logs)
	}
}

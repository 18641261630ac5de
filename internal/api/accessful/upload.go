package accessful

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

type uploaded struct {
	SuccessfulUploads []string    `json:"successfulUploads" nullable:"false" doc:"The ids of the new cases."`
	DuplicateFiles    []duplicate `json:"duplicateFiles" nullable:"false" doc:"Files that are a live or completed case already."`
	Message           string      `json:"message"`
	CallbackURL       *string     `json:"callbackUrl"`
}

type duplicate struct {
	FileName string `json:"fileName"`
	FileHash string `json:"fileHash" doc:"SHA-256, in hex."`
	CaseID   string `json:"caseId"`
}

func (r routes) upload(c *httpio.Call) error {
	answer, err := r.makeCases(c)
	if err != nil {
		return err
	}
	return httpio.WriteJSON(c, http.StatusOK, answer)
}

func (r routes) makeCases(c *httpio.Call) (answer uploaded, err error) {
	form, err := c.ReadForm(r.Jobs, httpio.FileField{Name: "files", Many: true, Hashed: true, Inspect: mustBePDF})
	if err != nil {
		return answer, err
	}
	defer form.Discard()
	if len(form.Files) == 0 {
		return answer, problem.Invalid("files", "required: one PDF or more, each as a part named files")
	}
	common, err := r.newCase(c, form.Value("webhookUrl"), form.Value("secret"))
	if err != nil {
		return answer, err
	}
	common.Input, err = folderInput(form.Value("folder-name"))
	if err != nil {
		return answer, err
	}
	cases := make([]job.Submission, len(form.Files))
	for i, file := range form.Files {
		cases[i] = common
		cases[i].Files = []job.Upload{file}
	}
	accepted, err := r.Jobs.Submit(c.Context(), c.Who, c.IdempotencyKey(), cases...)
	for i, a := range accepted {
		if a.Duplicate {
			answer.DuplicateFiles = append(answer.DuplicateFiles, duplicate{a.FileName, form.Files[i].Hash, a.Job.ID})
		} else {
			answer.SuccessfulUploads = append(answer.SuccessfulUploads, a.Job.ID)
		}
	}
	if common.WebhookURL != "" {
		answer.CallbackURL = &common.WebhookURL
	}
	answer.Message = message(answer, common.WebhookURL != "", form.Value("secret") != "")
	return answer, err
}

// folderInput returns the input of a case in a folder, or nil if none is named.
func folderInput(folder string) ([]byte, error) {
	if folder == "" {
		return nil, nil
	}
	if err := problem.CheckLine("folder-name", folder, 1024); err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string{"folder_name": folder})
}

func message(u uploaded, hasURL, hasSecret bool) string {
	sentences := []string{fmt.Sprintf("%d of %d files uploaded.", len(u.SuccessfulUploads), len(u.SuccessfulUploads)+len(u.DuplicateFiles))}
	if len(u.DuplicateFiles) > 0 {
		sentences = append(sentences, "A duplicate of a live or completed case makes no new case and no webhook; duplicateFiles names that case.")
	}
	if hasURL != hasSecret {
		sentences = append(sentences, "No webhook will be sent: that needs both webhookUrl and secret.")
	}
	return strings.Join(sentences, " ")
}

// mustBePDF looks for the header where PDF readers do, in the first 1,024 bytes.
func mustBePDF(name string, content io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(content)
	head, err := buffered.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.Contains(head, []byte("%PDF-")) {
		return nil, problem.Invalid("files", "%.140q is not a PDF", name)
	}
	return buffered, nil
}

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
	"github.com/ringback-dev/ringback/wire"
)

type uploaded struct {
	SuccessfulUploads []string    `json:"successfulUploads"`
	DuplicateFiles    []duplicate `json:"duplicateFiles"`
	Message           string      `json:"message"`
	CallbackURL       *string     `json:"callbackUrl"`
}

type duplicate struct {
	FileName string `json:"fileName"`
	FileHash string `json:"fileHash"`
	CaseID   string `json:"caseId"`
}

func (r routes) upload(c *httpio.Call) error {
	answer, err := r.makeCases(c)
	if err != nil {
		return r.refuse(c, err, "webhookUrl", "secret")
	}
	return httpio.WriteJSON(c, http.StatusOK, answer)
}

func (r routes) makeCases(c *httpio.Call) (answer uploaded, err error) {
	form, err := c.ReadForm(httpio.FileField{Name: "files", Many: true, Hashed: true, Inspect: mustBePDF})
	if err != nil {
		return answer, err
	}
	defer form.Discard()
	if len(form.Files) == 0 {
		return answer, problem.Invalid("files", "required: one PDF or more, each as a part named files")
	}
	common, err := r.newCase(c, form.Value("webhookUrl"), form.Value("secret"))
	if folder := form.Value("folder-name"); folder != "" && err == nil {
		if err = problem.CheckLine("folder-name", folder, 1024); err == nil {
			common.Input, err = json.Marshal(map[string]string{"folder_name": folder})
		}
	}
	if err != nil {
		return answer, err
	}
	cases := make([]job.Submission, len(form.Files))
	for i, file := range form.Files {
		cases[i] = common
		cases[i].File, cases[i].FileName = file.Staged, file.Name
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

func (r routes) tooLarge(c *httpio.Call, p *wire.Problem, tooMany bool) error {
	exceeded := "maxRequestSize"
	if tooMany {
		exceeded = "maxFileCount"
	} else if p.Field == "files" {
		exceeded = "maxFileSize"
	}
	limits := r.Config.Limits
	return httpio.WriteAs(c, httpio.ProblemType, p.Status, struct {
		wire.Problem
		MaxFileSize    int64  `json:"maxFileSize"`
		MaxRequestSize int64  `json:"maxRequestSize"`
		MaxFileCount   int    `json:"maxFileCount"`
		LimitExceeded  string `json:"limitExceeded"`
	}{*p, int64(limits.MaxFileSize), int64(limits.MaxRequestSize), limits.MaxFiles, exceeded})
}

package accessful

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

type listedFile struct {
	URL      string `json:"url"`
	Filename string `json:"filename,omitempty"`
}

type urlList struct {
	Files       []listedFile `json:"files" nullable:"false"`
	CallbackURL string       `json:"callbackUrl,omitempty"`
	Secret      string       `json:"hmacSignature,omitempty" doc:"The secret that signs the webhooks. Without it none is sent."`
}

type acceptedURL struct {
	URI      string `json:"uri"`
	JobID    string `json:"jobId"`
	Filename string `json:"filename"`
}

type urlListAnswer struct {
	Accepted       []acceptedURL     `json:"accepted" nullable:"false"`
	Failures       map[string]string `json:"failures" doc:"By URL, why it made no case."`
	CallbackResult *string           `json:"callbackResult" doc:"Always null."`
}

func (r routes) uploadByURL(c *httpio.Call) error {
	answer, err := r.makeCasesByURL(c)
	if err != nil {
		return err
	}
	return httpio.WriteJSON(c, http.StatusAccepted, answer)
}

func (r routes) makeCasesByURL(c *httpio.Call) (answer urlListAnswer, err error) {
	var list urlList
	var tooMany error
	counting := httpio.CountItems[listedFile](func(n int) error {
		tooMany = c.CheckFileCount("files", n)
		return tooMany
	})
	if err := httpio.ReadJSON(c, &list, c.DataLimit(4), json.JoinOptions(wire.Options, counting)); err != nil {
		return answer, cmp.Or(tooMany, err)
	}
	if len(list.Files) == 0 {
		return answer, problem.Invalid("files", "required: one {url, filename} or more")
	}
	common, err := r.newCase(c, list.CallbackURL, list.Secret)
	if err != nil {
		return answer, err
	}
	answer.Failures = map[string]string{}
	var cases []job.Submission
	for _, file := range list.Files {
		if err := r.Jobs.CheckFileURL(file.URL, file.Filename); err != nil {
			answer.Failures[file.URL] = problem.Refield(err, func(string) string { return "" }).Error()
			continue
		}
		common.FileURL = file.URL
		common.FileName = file.Filename
		cases = append(cases, common)
	}
	if len(cases) == 0 {
		return answer, nil
	}
	accepted, err := r.Jobs.Submit(c.Context(), c.Who, c.IdempotencyKey(), cases...)
	for i, a := range accepted {
		answer.Accepted = append(answer.Accepted, acceptedURL{cases[i].FileURL, a.Job.ID, a.FileName})
	}
	return answer, err
}

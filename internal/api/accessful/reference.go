package accessful

import (
	"net/http"
	"reflect"

	"github.com/ringback-dev/ringback/internal/api/reference"
)

// uploadForm has the parts that [routes.makeCases] reads.
type uploadForm struct {
	Files      []reference.File `json:"files" nullable:"false" doc:"PDFs. Each makes a case."`
	WebhookURL string           `json:"webhookUrl,omitempty" doc:"The callback of each case."`
	Secret     string           `json:"secret,omitempty" doc:"Signs the webhooks. Without it none is sent."`
	FolderName string           `json:"folder-name,omitempty"`
}

// Reference describes the routes.
func Reference() reference.Section {
	forAccount := reflect.TypeFor[reference.ForAccount]()
	return reference.Section{
		Title: "Accessful", Description: "For clients of the Accessful upload service. A case is a job with the same id.", Contract: newest,
		Routes: []reference.Route{
			{
				Method: http.MethodPost, Path: base + "/pdf/upload", ID: "uploadCases", Summary: "Make a case of each uploaded PDF",
				Status: http.StatusOK, Once: true, Query: forAccount,
				Form: reflect.TypeFor[uploadForm](), Answer: reflect.TypeFor[uploaded](), TooLarge: reflect.TypeFor[tooLarge](),
			},
			{
				Method: http.MethodPost, Path: base + "/pdf/upload-by-url-list", ID: "uploadCasesByURL", Summary: "Make a case of each URL",
				Status: http.StatusAccepted, Once: true, Query: forAccount,
				Body: reflect.TypeFor[urlList](), Answer: reflect.TypeFor[urlListAnswer](), TooLarge: reflect.TypeFor[tooLarge](),
			},
			{
				Method: http.MethodGet, Path: base + "/job-status/{id}", ID: "getCaseStatus", Summary: "Get a case's status, or wait for it to finish",
				Status: http.StatusOK, Waits: true, Answer: reflect.TypeFor[caseStatus](),
			},
			{
				Method: http.MethodGet, Path: base + "/download/{id}", ID: "downloadCase", Summary: "Download a completed case's output, or a zip of several",
				Status: http.StatusOK, Gives: reference.AnyFile,
			},
			{
				Method: http.MethodDelete, Path: base + "/delete/{id}", ID: "deleteCase", Summary: "Delete a case, also one that is gone already",
				Status: http.StatusOK,
			},
		},
	}
}

package extract

import (
	"net/http"
	"reflect"

	"github.com/ringback-dev/ringback/internal/api/reference"
)

// analysisForm has the parts that [routes.accept] reads.
type analysisForm struct {
	File       reference.File `json:"file,omitzero" doc:"Required, unless file_url is given."`
	FileURL    string         `json:"file_url,omitempty"`
	WebhookURL string         `json:"webhook_url,omitempty"`
}

// Reference describes the routes.
func Reference() reference.Section {
	return reference.Section{
		Title: "Adlass Extract", Description: "For clients of Adlass Extract. An analysis is a job with the same id.", Contract: contractName,
		Routes: []reference.Route{
			{
				Method: http.MethodPost, Path: "/v1/analyses", ID: "createAnalysis", Summary: "Analyse an uploaded file, or one at a URL",
				Status: http.StatusAccepted, Waits: true, Once: true, Query: reflect.TypeFor[reference.ForAccount](),
				Body: reflect.TypeFor[newAnalysis](), Form: reflect.TypeFor[analysisForm](), AnswerField: answerField,
			},
			{
				Method: http.MethodGet, Path: "/v1/analyses/{id}", ID: "getAnalysis", Summary: "Get an analysis, or wait for it to finish",
				Status: http.StatusOK, Waits: true, AnswerField: answerField,
			},
		},
	}
}

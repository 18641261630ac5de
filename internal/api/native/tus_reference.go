package native

import (
	"net/http"
	"reflect"

	"github.com/ringback-dev/ringback/internal/api/reference"
)

// addTusHeaders completes the description of an upload's route, since tus says everything in headers.
func addTusHeaders(r *reference.Route) {
	length := reference.Header{Name: "Upload-Length", Description: "The file's size in bytes."}
	offset := reference.Header{Name: "Upload-Offset", Description: "How many bytes have come."}
	metadata := reference.Header{Name: "Upload-Metadata", Description: "filename, a space, and the file's name in base64.", Optional: true}
	expires := reference.Header{Name: "Upload-Expires", Description: "When the upload is removed."}
	r.Headers = []reference.Header{{Name: "Tus-Resumable", Description: "Always " + tusVersion + "."}}
	switch r.Method {
	case http.MethodPost:
		r.Query = reflect.TypeFor[reference.ForAccount]()
		r.Headers = append(r.Headers, length, metadata)
		r.AnswerHeaders = []reference.Header{{Name: "Location", Description: "The upload's URL."}, offset, expires}
	case http.MethodHead:
		r.AnswerHeaders = []reference.Header{offset, length, metadata, expires}
	case http.MethodPatch:
		r.Headers = append(r.Headers, offset)
		r.AnswerHeaders = []reference.Header{offset, expires}
	}
}

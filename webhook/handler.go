package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Handler passes verified requests to next, with their body still to be read.
// It answers the others itself, with 401 or 413 and the reason, which then
// shows in the sender's delivery log.
func (v *Verifier) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, v.MaxBodyBytes))
		if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
			http.Error(w, fmt.Sprintf("webhook: the body is over %d bytes", tooLong.Limit), http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, "webhook: the body was cut off", http.StatusBadRequest)
			return
		}
		if err := v.Verify(r.Header, body); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		verified := *r // a handler must not change the request it was given
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, &verified)
	})
}

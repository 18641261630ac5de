package native

import (
	"net/http"
	"regexp"
	"time"

	"github.com/rs/cors"

	"github.com/ringback-dev/ringback/internal/api/httpio"
)

var jobRoutes = regexp.MustCompile(`^/v1/((jobs|uploads|links)(/|$)|queues(/[^/]*)?$)`)

// AllowOrigins lets the pages of some origins call the job routes. No route takes a cookie, so none is allowed one.
func AllowOrigins(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next
	}
	forPages := cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{
			"Accept-Ranges", "Content-Disposition", "Content-Range", "ETag", "Location", "Retry-After", httpio.RequestIDHeader,
			"Tus-Extension", "Tus-Max-Size", "Tus-Resumable", "Tus-Version", "Upload-Expires", "Upload-Length", "Upload-Metadata", "Upload-Offset",
		},
		MaxAge: int(2 * time.Hour / time.Second), // the most that Chromium takes
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if jobRoutes.MatchString(r.URL.Path) {
			forPages.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

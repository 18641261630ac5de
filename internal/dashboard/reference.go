package dashboard

import "github.com/ringback-dev/ringback/internal/api/reference"

// reference serves the sign-in's own API reference. It is here as well as at /docs, which the cookie does not reach.
func (d *dashboard) reference(format reference.Format) handler {
	return func(r *request) error {
		r.W.Header().Set("Content-Security-Policy", "frame-ancestors "+r.frameAncestors())
		return d.Reference.Serve(r.Call, format)
	}
}

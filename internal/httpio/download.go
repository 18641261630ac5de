package httpio

import (
	"mime"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/job"
)

// Send answers with a job's file, or the ranges of it that are asked for.
// Its type comes from its name, or else its content. A browser saves it and never runs it.
func (c *Call) Send(d *job.Download, err error) error {
	if err != nil {
		return err
	}
	defer d.Close()
	header := c.W.Header()
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.Name}))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox")
	header.Set("Cache-Control", "private")
	header.Set("ETag", `"`+d.Tag+`"`)
	http.ServeContent(c.W, c.Request, d.Name, time.Time{}, d.ReadSeekCloser)
	return nil
}

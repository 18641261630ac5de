package httpio

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	// downloadBytes is the memory that a download uses: a buffer, and perhaps a small file.
	downloadBytes = 32<<10 + job.MaxInline
	// maxRanges bounds the seeks of one download, each of which is a request to S3.
	maxRanges = 16
)

// Send answers with a job's file or the ranges of it that are asked for, or with a zip.
// Its type comes from its name, or else its content. A browser saves it and never runs it.
func (c *Call) Send(d *job.Download, err error) error {
	if err != nil {
		return err
	}
	defer d.Close()
	memory := int64(downloadBytes)
	if d.File == nil {
		memory += job.ZipBytes
	}
	if c.account != nil {
		if err := c.reserve(memory); err != nil {
			return err
		}
	}
	if strings.Count(c.Header.Get("Range"), ",") >= maxRanges {
		c.Header.Del("Range") // a server may always send the whole file instead
	}
	header := c.W.Header()
	header.Set("Content-Disposition", filename.Attachment(d.Name))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox")
	header.Set("Cache-Control", "private")
	header.Set("ETag", `"`+d.Tag+`"`)
	if d.ContentType != "" {
		header.Set("Content-Type", withCharset(d.ContentType))
	}
	if d.File == nil {
		c.sendZip(d)
		return nil
	}
	w := &refusalCatcher{ResponseWriter: c.W}
	http.ServeContent(w, c.Request, d.Name, time.Time{}, d.File)
	if w.refused == 0 {
		return nil
	}
	header.Del("Content-Disposition")
	switch w.refused {
	case http.StatusRequestedRangeNotSatisfiable:
		return problem.New(w.refused, "Range", "must be bytes within the file, such as bytes=0-1023")
	case http.StatusPreconditionFailed:
		return problem.New(w.refused, "If-Match", "is not the file's ETag")
	}
	return fmt.Errorf("the file %s cannot be read", d.Tag)
}

// withCharset says that text is UTF-8, as [http.ServeContent] does for the types that it finds.
func withCharset(mediaType string) string {
	if strings.HasPrefix(mediaType, "text/") {
		return mediaType + "; charset=utf-8"
	}
	return mediaType
}

// sendZip has no length and takes no Range, since the zip is made as it is sent.
func (c *Call) sendZip(d *job.Download) {
	c.W.Header().Set("Accept-Ranges", "none")
	if c.Header.Get("If-None-Match") == c.W.Header().Get("ETag") {
		c.W.WriteHeader(http.StatusNotModified)
		return
	}
	if c.Method == http.MethodHead {
		return
	}
	buffered := bufio.NewWriterSize(c.W, 64<<10)
	err := d.WriteZip(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil && c.Context().Err() == nil {
		c.router.log.Warn("a zip was cut short", "request_id", c.RequestID, "error", err)
	}
	if err != nil {
		// Only a broken connection tells the client that what it has is not the whole.
		panic(http.ErrAbortHandler)
	}
}

// refusalCatcher suppresses the plain-text errors of [http.ServeContent], so that a problem can take their place.
type refusalCatcher struct {
	http.ResponseWriter
	refused int
}

func (w *refusalCatcher) WriteHeader(status int) {
	if status >= http.StatusBadRequest {
		w.refused = status
		return
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *refusalCatcher) Write(p []byte) (int, error) {
	if w.refused != 0 {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}

package httpio

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"mime"
	"strings"

	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// IsFile reports whether the body is a file, and not JSON. named says that the request gives a file's name, and hasFields that its query has any field.
//
// Clients send JSON under their default types, and files too. Such a body is a file if the request shows it in another way, and it does not start as an object.
func (c *Call) IsFile(named, hasFields bool) (bool, error) {
	mediaType, _, _ := strings.Cut(strings.ToLower(c.Header.Get("Content-Type")), ";")
	mediaType = strings.TrimSpace(mediaType)
	isDefault := mediaType == "" || mediaType == "text/plain" || mediaType == "application/x-www-form-urlencoded"
	switch {
	case named:
		return true, nil
	case c.ContentLength == 0, strings.HasSuffix(mediaType, "json"), isDefault && !hasFields:
		return false, nil
	case !isDefault && mediaType != "application/octet-stream":
		return true, nil
	}
	isObject, err := c.startsAsObject()
	return !isObject, err
}

// startsAsObject looks at the body's start, and leaves it to be read.
func (c *Call) startsAsObject() (bool, error) {
	body, err := c.Stream(c.uploadLimit())
	if err != nil {
		return false, err
	}
	start, err := io.ReadAll(io.LimitReader(body, 256))
	if err != nil {
		return false, err
	}
	c.body.peeked = start
	return bytes.HasPrefix(bytes.TrimSpace(textfile.Decode(start)), []byte("{")), nil
}

// ReadFile streams a body that is a file to storage. The caller discards it.
// Its name is that in Content-Disposition, or else made from its type.
func (c *Call) ReadFile(jobs *job.Service) ([]job.Upload, error) {
	if err := job.MayHaveJobs(c.Who); err != nil {
		return nil, err
	}
	body, err := c.StreamUpload(Limit{Size: c.router.limits.MaxFileSize, Flag: "--max-file-size"})
	if err != nil {
		return nil, err
	}
	staged, err := jobs.Stage(c.Context(), c.Who, "file", body, c.IdempotencyKey() != "")
	if err != nil {
		return nil, err
	}
	_, params, _ := mime.ParseMediaType(c.Header.Get("Content-Disposition")) // the name is optional
	name := cmp.Or(filename.Decode(params["filename"]), "file"+mediatype.Extension(staged.Type))
	return []job.Upload{{Name: name, Staged: staged}}, nil
}

// ReserveUpload waits for the memory through which a large file passes to storage.
func (c *Call) ReserveUpload() error { return c.reserve(c.reserved + uploadBytes) }

func (c *Call) uploadLimit() Limit {
	return Limit{Size: c.router.limits.MaxRequestSize, Flag: "--max-request-size"}
}

// StreamUpload returns a body with files in it, once there is memory for their way to storage.
func (c *Call) StreamUpload(limit Limit) (*bufio.Reader, error) {
	body, err := c.Stream(limit)
	if err == nil && c.MayBeLarge() {
		err = c.ReserveUpload()
	}
	if err != nil {
		return nil, err
	}
	// multipart reads 4 KiB at a time, which would be a system call each.
	return bufio.NewReaderSize(body, int(min(uint64(c.ContentLength), 64<<10))), nil // an unknown length is -1
}

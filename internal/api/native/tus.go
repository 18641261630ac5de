package native

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// This file is version 1.0.0 of the tus protocol: https://tus.io/protocols/resumable-upload

const (
	uploadsPath    = "/v1/uploads"
	tusVersion     = "1.0.0"
	tusContent     = "application/offset+octet-stream"
	maxTusMetadata = 4 << 10
)

func (a *api) uploads() {
	const one = uploadsPath + "/{id}"
	begin := post(uploadsPath, "createUpload", "Begin a resumable upload, by the tus protocol; a submit then names it in uploads")
	a.raw(begin.answering(http.StatusCreated).by(byKeyOrToken), tus(a.beginUpload))
	a.raw(declare(http.MethodHead, one, "getUpload", "Learn how much of it has come").by(byKeyOrToken), tus(a.showUpload))
	more := patch(one, "appendToUpload", "Send more of it, from its Upload-Offset").answering(http.StatusNoContent).by(byKeyOrToken)
	more.sends = tusContent
	a.raw(more, tus(a.continueUpload))
	a.raw(del(one, "deleteUpload", "Give it up").answering(http.StatusNoContent).by(byKeyOrToken), tus(a.deleteUpload))

	// These are part of the protocol, and of no use to a reader of the document.
	a.HandleOpen("OPTIONS "+uploadsPath, a.describeTus)
	a.HandleForTokens("POST "+uploadsPath+"/{$}", tus(a.beginUpload))
	a.HandleForTokens("POST "+one, tus(a.overrideMethod))
}

func tus(serve func(*call) error) func(*call) error {
	return func(c *call) error {
		c.W.Header().Set("Tus-Resumable", tusVersion)
		if c.Header.Get("Tus-Resumable") != tusVersion {
			c.W.Header().Set("Tus-Version", tusVersion)
			return problem.New(http.StatusPreconditionFailed, "Tus-Resumable", "must be %s; use a tus client, or upload in one request to /v1/jobs", tusVersion)
		}
		return serve(c)
	}
}

func (a *api) describeTus(c *call) error {
	header := c.W.Header()
	header.Set("Tus-Resumable", tusVersion)
	header.Set("Tus-Version", tusVersion)
	header.Set("Tus-Extension", "creation,creation-with-upload,expiration,termination")
	header.Set("Tus-Max-Size", strconv.FormatInt(int64(a.Limits.MaxFileSize), 10))
	c.W.WriteHeader(http.StatusNoContent)
	return nil
}

// overrideMethod is for clients behind a proxy that passes only GET and POST.
func (a *api) overrideMethod(c *call) error {
	const header = "X-HTTP-Method-Override"
	switch c.Header.Get(header) {
	case http.MethodHead:
		return a.showUpload(c)
	case http.MethodPatch:
		return a.continueUpload(c)
	case http.MethodDelete:
		return a.deleteUpload(c)
	}
	return problem.New(http.StatusBadRequest, header, "must be HEAD, PATCH or DELETE")
}

func (a *api) beginUpload(c *call) (err error) {
	r := job.Resumable{Metadata: c.Header.Get("Upload-Metadata")}
	r.Length, err = bytesIn(c, "Upload-Length")
	if err != nil {
		return err
	}
	r.Name, err = nameIn(r.Metadata)
	if err != nil {
		return err
	}
	r, err = a.Jobs.BeginUpload(c.Context(), c.Who, c.Account(""), r)
	if err != nil {
		return err
	}
	// With no public URL it is a path, which stays right behind any proxy.
	c.W.Header().Set("Location", a.PublicURL+uploadsPath+"/"+r.ID)
	if c.Header.Get("Content-Type") == tusContent {
		r, err = a.appendBody(c, r.ID, 0)
		if err != nil {
			return err
		}
	}
	writeUpload(c, http.StatusCreated, r)
	return nil
}

func (a *api) showUpload(c *call) error {
	c.W.Header().Set("Cache-Control", "no-store")
	r, err := a.Jobs.Resumable(c.Context(), c.Who, c.ID())
	if err != nil {
		return err
	}
	c.W.Header().Set("Upload-Length", strconv.FormatInt(r.Length, 10))
	if r.Metadata != "" {
		c.W.Header().Set("Upload-Metadata", r.Metadata)
	}
	writeUpload(c, http.StatusOK, r)
	return nil
}

func (a *api) continueUpload(c *call) error {
	if c.Header.Get("Content-Type") != tusContent {
		return problem.New(http.StatusUnsupportedMediaType, "Content-Type", "must be %s", tusContent)
	}
	offset, err := bytesIn(c, "Upload-Offset")
	if err != nil {
		return err
	}
	r, err := a.appendBody(c, c.ID(), offset)
	if err != nil {
		return err
	}
	writeUpload(c, http.StatusNoContent, r)
	return nil
}

func (a *api) appendBody(c *call, id string, offset int64) (job.Resumable, error) {
	body, err := c.StreamUpload(httpio.Limit{Size: a.Limits.MaxFileSize, Flag: "--max-file-size"})
	if err != nil {
		return job.Resumable{}, err
	}
	return a.Jobs.Append(c.Context(), c.Who, id, offset, body)
}

func (a *api) deleteUpload(c *call) error {
	if err := a.Jobs.DeleteUpload(c.Context(), c.Who, c.ID()); err != nil {
		return err
	}
	c.W.WriteHeader(http.StatusNoContent)
	return nil
}

func writeUpload(c *call, status int, r job.Resumable) {
	c.W.Header().Set("Upload-Offset", strconv.FormatInt(r.Received, 10))
	c.W.Header().Set("Upload-Expires", r.Expires.Format(http.TimeFormat))
	c.W.WriteHeader(status)
}

func bytesIn(c *call, header string) (int64, error) {
	n, err := strconv.ParseUint(c.Header.Get(header), 10, 63)
	if err != nil {
		return 0, problem.New(http.StatusBadRequest, header, "must be a number of bytes")
	}
	return int64(n), nil
}

// nameIn returns the file's name in Upload-Metadata. tus-js-client's examples call it filename, and Uppy calls it name.
func nameIn(metadata string) (string, error) {
	const header = "Upload-Metadata"
	if err := problem.CheckLine(header, metadata, maxTusMetadata); err != nil {
		return "", err
	}
	values := map[string]string{}
	for pair := range strings.SplitSeq(metadata, ",") {
		key, encoded, _ := strings.Cut(strings.TrimSpace(pair), " ")
		value, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return "", problem.New(http.StatusBadRequest, header, "the value of %.40q is not base64", key)
		}
		values[key] = string(value)
	}
	return cmp.Or(values["filename"], values["name"]), nil
}

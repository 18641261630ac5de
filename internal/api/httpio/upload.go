package httpio

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

const (
	// maxFields bounds the parts that are not files.
	maxFields = 100
	// uploadBytes is the buffers through which a large file passes to storage: the file store's two of 512 KiB, and those here.
	uploadBytes = 1<<20 + 96<<10
)

// Form is a multipart request that has been read to its end. The caller defers [Form.Discard].
type Form struct {
	Files []job.Upload
	// Fields leaves out the empty ones.
	Fields map[string][]string
	jobs   *job.Service
}

// FileField describes the parts of a form that are files.
type FileField struct {
	Name string
	// Many allows more than one.
	Many bool
	// Hashed has each file's Hash set, as an Idempotency-Key does too.
	Hashed bool
	// Fields, if set, becomes the form's, and so has those that came before a refusal.
	Fields map[string][]string
	// Inspect, if set, sees each file before it is stored, and returns what to store.
	Inspect func(name string, content io.Reader) (io.Reader, error)
}

// ErrTooManyFiles is the cause of the refusal of a form past --max-files.
var ErrTooManyFiles = errors.New("too many files")

// CheckFileCount refuses a request for more files than --max-files.
func (c *Call) CheckFileCount(field string, n int) error {
	if limit := c.router.limits.MaxFiles; n > limit {
		return errors.Join(problem.New(http.StatusRequestEntityTooLarge, field, "more than the limit of %d files (--max-files)", limit), ErrTooManyFiles)
	}
	return nil
}

// IsForm reports whether the request is multipart.
func (c *Call) IsForm() bool {
	return strings.HasPrefix(strings.ToLower(c.Header.Get("Content-Type")), "multipart/")
}

// ReadForm streams a multipart request's files to storage. Its parts may come in any order.
func (c *Call) ReadForm(jobs *job.Service, files FileField) (*Form, error) {
	if err := job.MayHaveJobs(c.Who); err != nil {
		return nil, err
	}
	boundary, err := boundaryOf(c.Header.Get("Content-Type"), files.Name)
	if err != nil {
		return nil, err
	}
	body, err := c.StreamUpload(c.uploadLimit())
	if err != nil {
		return nil, err
	}
	form := &Form{Fields: files.Fields, jobs: jobs}
	if form.Fields == nil {
		form.Fields = map[string][]string{}
	}
	if err := c.readParts(form, newParts(body, boundary), files); err != nil {
		form.Discard()
		return nil, err
	}
	_, _ = io.Copy(io.Discard, body) // only at the body's end does net/http lift the deadline for a long poll
	return form, nil
}

func (c *Call) readParts(form *Form, parts *parts, files FileField) error {
	limit := c.DataLimit(1)
	room := limit.bytes()
	most := room + maxFields*maxPartHeader // of the form in memory: its fields, its names, and its small files
	if files.Many {
		most += int64(c.router.limits.MaxFiles) * (job.MaxInline + maxPartHeader)
	}
	fields := 0
	for {
		part, err := parts.next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the last boundary is missing
			return nil
		}
		if err != nil {
			return malformedForm(err)
		}
		name := part.name
		if name == files.Name {
			if err := c.readFile(form, part, files, most); err != nil {
				return err
			}
			continue
		}
		fields++
		if fields > maxFields {
			return problem.Malformed("the form has more than %d fields", maxFields)
		}
		if err := c.keep(int64(len(name)), most); err != nil {
			return err
		}
		content, err := c.whole(io.LimitReader(part, room+1), -1, most)
		if err != nil {
			return err
		}
		value, err := io.ReadAll(content)
		room -= int64(len(value))
		value = textfile.Decode(value)
		switch {
		case err != nil:
			return err
		case part.fileName != "" && (room < 0 || len(value) == 0 || !utf8.Valid(value)):
			return problem.Invalid(name, "holds a file; the file's part must be named %q", files.Name)
		case room < 0:
			return problem.TooLarge(name, limit.Size, limit.Flag)
		case !utf8.Valid(value):
			return problem.Invalid(name, "not UTF-8 text")
		case len(value) > 0:
			form.Fields[name] = append(form.Fields[name], string(value))
		}
	}
}

func (c *Call) readFile(form *Form, part *part, files FileField, most int64) (err error) {
	upload := job.Upload{Name: part.fileName}
	content := io.Reader(part)
	if upload.Name == "" {
		buffered := bufio.NewReader(content)
		_, err := buffered.Peek(1)
		switch {
		case errors.Is(err, io.EOF):
			return nil // what a browser sends when no file was chosen
		case err != nil:
			return err
		case !part.hasContentType:
			return problem.Invalid(files.Name, "is a text field; send the file's content and its name, as curl -F %s=@FILE does", files.Name)
		}
		content = buffered
	}
	if !files.Many && len(form.Files) > 0 {
		return problem.Invalid(files.Name, "a job takes one file; send a request for each")
	}
	if err := c.CheckFileCount(files.Name, len(form.Files)+1); err != nil {
		return err
	}
	if files.Inspect != nil {
		content, err = files.Inspect(upload.Name, content)
		if err != nil {
			return err
		}
	}
	upload.Staged, err = form.jobs.Stage(c.Context(), c.Who, files.Name, content, files.Hashed || c.IdempotencyKey() != "")
	if err != nil {
		return err
	}
	form.Files = append(form.Files, upload)
	return c.keep(upload.InMemory()+int64(len(upload.Name)), most)
}

// Value returns a field, or "".
func (f *Form) Value(name string) string { return cmp.Or(f.Fields[name]...) }

// Discard removes the files that no job has taken.
func (f *Form) Discard() { f.jobs.Discard(f.Files...) }

// SuggestForm adds, to the refusal of a body that is no JSON, how a file is sent.
func SuggestForm(err error) error {
	if p := problem.As(err); p != nil && (p.Status == http.StatusBadRequest || p.Field == problem.BodyField) {
		return problem.New(p.Status, "", "%s; a file goes as multipart/form-data, as curl -F file=@FILE sends it", p.Detail)
	}
	return err
}

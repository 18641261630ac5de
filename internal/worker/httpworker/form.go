package httpworker

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// form is a job as multipart/form-data. Only the text around its files is held in memory.
type form struct {
	task        *client.Task
	contentType string
	// heads holds the text before each file, and tail that after the last.
	heads [][]byte
	tail  []byte
}

func (s *Service) newForm(t *client.Task) (*form, error) {
	fields, err := s.fields(t.Job.Input)
	if err != nil {
		return nil, &client.Failure{Message: err.Error()}
	}
	var text bytes.Buffer // Writes to it cannot fail.
	w := multipart.NewWriter(&text)
	for _, field := range fields {
		_ = w.WriteField(field.Name, field.Text)
	}
	var names []string
	for _, file := range t.Files() {
		names = append(names, file.Name)
	}
	f := &form{task: t, contentType: w.FormDataContentType()}
	// A service that saves files by their names would lose one of two that share a name.
	for i, name := range filename.Distinct(names) {
		_, _ = w.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(s.fileField, name)},
			"Content-Type":        {mediatype.Of(name, t.Files()[i].ContentType)},
		})
		f.heads = append(f.heads, bytes.Clone(text.Bytes()))
		text.Reset()
	}
	_ = w.Close()
	f.tail = text.Bytes()
	return f, nil
}

// fields returns the options to send. A schema that declares any keeps back all others,
// since a service has fields that are not for customers, such as URLs to download.
func (s *Service) fields(input []byte) ([]options.Member, error) {
	members, err := options.List(input)
	if err != nil {
		return nil, err
	}
	if s.schema != nil && len(s.schema.Members()) > 0 {
		members = slices.DeleteFunc(members, func(m options.Member) bool { return !s.schema.Declares(m.Name) })
	}
	for _, m := range members {
		if m.Name == "" || m.Name == s.fileField || strings.ContainsFunc(m.Name, unicode.IsControl) {
			return nil, problem.Invalid(options.Field(), "%.100q cannot be the name of an option", m.Name)
		}
	}
	return members, nil
}

// length returns the size of the form, or -1. Small servers, such as Python's own, read no body that does not state it.
func (f *form) length() int64 {
	length := int64(len(f.tail))
	for i, file := range f.task.Files() {
		if file.Size < 0 {
			return -1
		}
		length += int64(len(f.heads[i])) + file.Size
	}
	return length
}

func (f *form) writeTo(ctx context.Context, w io.Writer) error {
	for i, head := range f.heads {
		_, err := w.Write(head)
		if err != nil {
			return err
		}
		err = f.writeFile(ctx, w, i)
		if err != nil {
			return err
		}
	}
	_, err := w.Write(f.tail)
	return err
}

func (f *form) writeFile(ctx context.Context, w io.Writer, index int) error {
	var sent int64
	return f.task.ReadInputAt(ctx, index, func(file io.Reader) error {
		// After a broken download the file comes again from its start, which the service already has.
		_, err := io.CopyN(io.Discard, file, sent)
		if err != nil {
			return err
		}
		n, err := io.Copy(w, file)
		sent += n
		return err
	})
}

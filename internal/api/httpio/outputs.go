package httpio

import (
	"io"
	"iter"

	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Files returns the parts of a form that has nothing but files, all in one field. It reads nothing until the first is asked for.
func (c *Call) Files(field string) iter.Seq2[job.Part, error] {
	return func(yield func(job.Part, error) bool) {
		parts, err := c.beginFiles(field)
		if err != nil {
			yield(job.Part{}, err)
			return
		}
		for {
			part, err := parts.next()
			switch {
			case err == io.EOF: //nolint:errorlint // a wrapped EOF means that the last boundary is missing
				return
			case err != nil:
				yield(job.Part{}, malformedForm(err))
				return
			case part.name != field || part.fileName == "":
				yield(job.Part{}, problem.Invalid(part.name, "each part must be named %q and have a file's name, as curl -F %s=@FILE gives it", field, field))
				return
			}
			if !yield(job.Part{Name: part.fileName, Content: part}, nil) {
				return
			}
		}
	}
}

func (c *Call) beginFiles(field string) (*parts, error) {
	boundary, err := boundaryOf(c.Header.Get("Content-Type"), field)
	if err != nil {
		return nil, err
	}
	body, err := c.StreamUpload(c.uploadLimit())
	if err != nil {
		return nil, err
	}
	small := min(uint64(c.ContentLength), job.MaxInlineOutputs) // an unknown length is -1
	return newParts(body, boundary), c.reserve(c.reserved + int64(small))
}

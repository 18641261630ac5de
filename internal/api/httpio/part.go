package httpio

import (
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// part is one field or file of a form. It reads as its content, decoded.
type part struct {
	io.Reader
	name, fileName string
	hasContentType bool
}

// boundaryOf returns the boundary of a form whose file is in the given field.
func boundaryOf(contentType, field string) (string, error) {
	mediaType, params, err := mime.ParseMediaType(contentType)
	isForm := strings.HasPrefix(mediaType, "multipart/")
	switch {
	case isForm && err != nil && strings.Contains(strings.ToLower(contentType), "boundary="):
		return "", badHeader("Content-Type", `cannot be read; put the boundary in double quotes if it holds a space or any of ()<>@,;:/[]?=`)
	case !isForm || params["boundary"] == "":
		return "", badHeader("Content-Type", "must be multipart/form-data with a boundary; let the HTTP client set it, as curl -F %s=@FILE does", field)
	}
	return params["boundary"], nil
}

func badHeader(name, format string, args ...any) error {
	return problem.New(http.StatusBadRequest, name, format, args...)
}

// newPart checks a part's headers. The multipart package would take one that it cannot read for one that is not there.
func newPart(raw *multipart.Part) (*part, error) {
	disposition := raw.Header.Get("Content-Disposition")
	kind, params, err := mime.ParseMediaType(disposition)
	if err != nil || kind != "form-data" || params["name"] == "" {
		return nil, badHeader("Content-Disposition", `a part of the multipart body has %.100q; write it as form-data; name="file"; filename="a b.pdf"`, disposition)
	}
	content, err := decodeTransfer(raw)
	return &part{
		Reader: partReader{content},
		// A name that was not cloned would keep its whole header in memory.
		name:           strings.Clone(strings.ToValidUTF8(params["name"], "?")),
		fileName:       strings.Clone(filename.Decode(params["filename"])),
		hasContentType: raw.Header.Get("Content-Type") != "",
	}, err
}

// decodeTransfer returns a part's content. The multipart package has decoded quoted-printable, and removed that header.
func decodeTransfer(raw *multipart.Part) (io.Reader, error) {
	if encoding := raw.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Encoding", "compressed parts are not read; send the file as it is")
	}
	encoding := strings.ToLower(raw.Header.Get(transferEncoding))
	switch encoding {
	case "", "binary", "8bit", "7bit":
		return raw, nil
	case "base64":
		return base64Part{base64.NewDecoder(base64.StdEncoding, partReader{raw})}, nil
	default:
		return nil, badHeader(transferEncoding, "a part has %.40q; use binary or base64, or leave the header out", encoding)
	}
}

const transferEncoding = "Content-Transfer-Encoding"

type base64Part struct{ io.Reader }

func (r base64Part) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && problem.As(err) == nil {
		err = badHeader(transferEncoding, "a part says base64, but its content is not")
	}
	return n, err
}

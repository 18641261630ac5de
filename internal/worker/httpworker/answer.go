package httpworker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// maxResultBytes only bounds memory; the server holds the real limit.
	maxResultBytes = 64 << 20
	// maxOutputBytes is for a server that does not state its limit.
	maxOutputBytes = 10 << 30
)

// succeed makes a 2xx answer the job's result or its output.
func succeed(ctx context.Context, t *client.Task, resp *http.Response) (success wire.Success, err error) {
	success.Units, err = unitsOf(resp)
	if err != nil {
		return success, err
	}
	if isJSON(typeOf(resp)) {
		success.Result, err = readResult(resp)
		return success, err
	}
	return success, putOutput(ctx, t, resp)
}

func typeOf(resp *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")) // The header is optional.
	return mediaType
}

func isJSON(mediaType string) bool {
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

func unitsOf(resp *http.Response) (*int64, error) {
	text := resp.Header.Get(unitsHeader)
	if text == "" {
		return nil, nil
	}
	units, err := strconv.ParseInt(text, 10, 64)
	if err != nil || units < 0 {
		return nil, &client.Failure{
			Message: "the worker's count of units is not a whole number",
			Logs:    fmt.Sprintf("%s must be a whole number, not %.100q", unitsHeader, text),
		}
	}
	return &units, nil
}

func readResult(resp *http.Response) ([]byte, error) {
	var text bytes.Buffer
	tooLarge := &client.Failure{Message: "result: larger than the limit (--max-data-size)"}
	_, err := copyBody(&text, resp, maxResultBytes, tooLarge)
	return bytes.TrimSpace(textfile.Decode(text.Bytes())), err
}

// putOutput passes the answer through a file, so that a broken upload can be repeated without asking the service again.
func putOutput(ctx context.Context, t *client.Task, resp *http.Response) error {
	file, err := os.CreateTemp("", "ringback-answer-")
	if err != nil {
		return runAgain("there is no room for the service's answer", err)
	}
	// Removed at once, it is gone even if the worker is killed. Windows removes no file that is open.
	err = os.Remove(file.Name())
	if err != nil {
		defer os.Remove(file.Name())
	}
	defer file.Close()

	limit := cmp.Or(t.MaxOutputBytes, maxOutputBytes)
	tooLarge := &client.Failure{Message: fmt.Sprintf("output: larger than the limit of %s (--max-file-size)", config.Size(limit))}
	size, err := copyBody(file, resp, limit, tooLarge)
	if err != nil || size == 0 {
		return err
	}
	return t.PutOutput(ctx, outputName(resp), file)
}

func copyBody(w io.Writer, resp *http.Response, limit int64, tooLarge error) (int64, error) {
	if resp.ContentLength > limit {
		return 0, tooLarge
	}
	size, err := io.Copy(w, io.LimitReader(resp.Body, limit+1))
	switch {
	case err != nil:
		return 0, runAgain("the service's answer was not taken whole", err)
	case size > limit:
		return 0, tooLarge
	}
	return size, nil
}

// outputName returns the name that the service gives, or else an extension to go after the input's name.
func outputName(resp *http.Response) string {
	_, parameters, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // The header is optional.
	if parameters["filename"] != "" {
		return filename.Mend(filename.Decode(parameters["filename"]))
	}
	return mediatype.Extension(typeOf(resp))
}

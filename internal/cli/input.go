package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// standardStream stands for standard input or output in the place of a path.
const standardStream = "-"

// readText returns a text file or standard input as UTF-8 with no byte-order mark.
func (c console) readText(path string) (text []byte, err error) {
	if path == standardStream {
		text, err = io.ReadAll(c.in)
	} else {
		text, err = os.ReadFile(path)
	}
	return textfile.Decode(text), fileError(err)
}

// readJSON returns the JSON that an argument holds, or names as @FILE or -.
func (c console) readJSON(what, argument string) (text []byte, err error) {
	if path, isFile := strings.CutPrefix(argument, "@"); !isFile && path != standardStream {
		text = []byte(argument)
	} else {
		text, err = c.readText(path)
	}
	if err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(text)
	if err := json.Unmarshal(text, new(jsontext.Value), wire.Options); err != nil {
		return nil, fmt.Errorf(`%s is not JSON (%s); write it in single quotes, as in '{"n":1}', or name a file as @FILE`, what, strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return text, nil
}

// fileError puts a path before its trouble, and drops the system call's name.
func fileError(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w; check the path", failed.Path, failed.Err)
	}
	return err
}

// parseHeaders reads flags of the form "Name: value".
func parseHeaders(lines []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok && line != "" {
			return nil, errors.New(`--header: write it as "Name: value"`)
		} else if ok {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return headers, nil
}

package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// exitRetry is EX_TEMPFAIL of sysexits.h.
	exitRetry = 75
	// resultRead only bounds memory; the server holds the real limit.
	resultRead  = 64 << 20
	messageRead = 2 << 10
	// defaultMessage tells a customer nothing of the operator's machine.
	defaultMessage  = "the job could not be processed"
	noOutputMessage = "the worker wrote no output"
)

// outcome reads what a command that exited 0 has left, and sends its output.
func (r *run) outcome(ctx context.Context) (success wire.Success, err error) {
	success.Result, err = r.result()
	if err != nil {
		return success, err
	}
	success.Units, err = r.units()
	if err != nil {
		return success, err
	}
	hasResult := len(success.Result) > 0
	switch {
	case r.command.Uses(cmdline.Outputs):
		err = r.uploadFolder(ctx, hasResult)
	case r.command.Uses(cmdline.Output):
		err = r.uploadFile(ctx, hasResult)
	case r.stdout.content() != nil:
		err = r.task.PutOutput(ctx, "", r.stdout.content())
	}
	return success, err
}

func (r *run) failure(state *os.ProcessState) *client.Failure {
	r.note("the command ended with %v", state)
	written, _ := r.read(cmdline.Error, 4*messageRead) // An unreadable message is no message.
	return &client.Failure{
		Message: cmp.Or(textfile.Head(string(written), messageRead), r.messages[state.ExitCode()], defaultMessage),
		Retry:   state.ExitCode() == exitRetry,
	}
}

func (r *run) result() ([]byte, error) {
	text, err := r.read(cmdline.Result, resultRead)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	err = json.Unmarshal(text, new(jsontext.Value), wire.Options)
	if err != nil {
		r.note("{result} must hold one JSON value: %v", err)
		return nil, &client.Failure{Message: "the worker's result is not valid JSON"}
	}
	return text, nil
}

func (r *run) units() (*int64, error) {
	text, err := r.read(cmdline.Units, 256)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	units, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || units < 0 {
		r.note("{units} must hold a whole number, not %q", text)
		return nil, &client.Failure{Message: "the worker's count of units is not a whole number"}
	}
	return &units, nil
}

// uploadFile sends {output}. A job may go without it if it has a result to show.
func (r *run) uploadFile(ctx context.Context, hasResult bool) error {
	extension := r.command.Extension(cmdline.Output)
	file, err := r.openWritten(string(cmdline.Output) + extension)
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasResult:
		return nil
	case err != nil:
		r.note("the command exited 0, but {output}%s cannot be read: %v; its folder holds: %s", extension, err, r.listing())
		return &client.Failure{Message: noOutputMessage}
	}
	defer file.Close()
	return r.task.PutOutput(ctx, extension, file)
}

// read returns the start of a placeholder's file as trimmed text, or nothing if it was not written.
func (r *run) read(name cmdline.File, limit int64) ([]byte, error) {
	if !r.command.Uses(name) {
		return nil, nil
	}
	file, err := r.openWritten(string(name) + r.command.Extension(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, errNotPlain) {
		r.note("{%s} cannot be read: %v", name, err)
		return nil, &client.Failure{Message: defaultMessage}
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return bytes.TrimSpace(textfile.Decode(data)), err
}

// listing helps with programs that choose their output's name themselves.
func (r *run) listing() string {
	entries, _ := os.ReadDir(r.files.dir)
	var names []string
	for _, entry := range entries {
		if len(names) < 10 && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}

// note adds a line for the operator to the job's logs.
func (r *run) note(format string, args ...any) {
	if len(r.logs.data) > 0 && !bytes.HasSuffix(r.logs.data, []byte("\n")) {
		format = "\nringback: " + format
	} else {
		format = "ringback: " + format
	}
	_, _ = fmt.Fprintf(&r.logs, format+"\n", args...)
}

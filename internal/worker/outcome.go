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
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// exitRetry is EX_TEMPFAIL of sysexits.h.
	exitRetry = 75
	// resultRead only bounds memory; the server holds the real limit.
	resultRead    = 64 << 20
	messageRead   = 2 << 10
	shortagePause = time.Second
	// defaultMessage tells a customer nothing of the operator's machine.
	defaultMessage = "the job could not be processed"
)

// handle is the queue's [client.Handler].
func (r *runner) handle(ctx context.Context, t *client.Task) (wire.Success, error) {
	run, success, err := r.try(ctx, t)
	if shortage(err) {
		// To report it would use up the runs of every queued job in a moment.
		r.log.Warn("a job waits, within its time limit, for what this machine lacks", "job", t.Job.ID, "error", err)
	}
	for shortage(err) && !await(ctx.Done(), shortagePause) {
		run, success, err = r.try(ctx, t)
	}
	if err == nil {
		success.Logs = run.logs.String()
		return success, nil
	}
	failure, ok := errors.AsType[*client.Failure](err)
	if !ok {
		if client.Status(err) != 0 {
			return wire.Success{}, err
		}
		// The trouble is this machine's, such as a program that is gone, so another run may do better.
		failure = &client.Failure{Message: defaultMessage, Retry: true}
		if ctx.Err() == nil {
			run.note("%v", err)
		}
	}
	failure.Logs = run.logs.String()
	return wire.Success{}, failure
}

func (r *runner) try(ctx context.Context, t *client.Task) (*run, wire.Success, error) {
	run := &run{runner: r, task: t, files: files{dir: r.space.nextPath(), jobInput: r.space.noInput()}}
	run.stdout.path = run.files.dir + ".stdout"
	defer run.files.remove()
	defer run.stdout.close()
	success, err := run.do(ctx)
	return run, success, err
}

func shortage(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// run is one run of the command.
type run struct {
	*runner
	task   *client.Task
	files  files
	stdout spool
	logs   tail
}

func (r *run) do(ctx context.Context) (wire.Success, error) {
	if err := cmp.Or(r.space.check(), ctx.Err()); err != nil {
		return wire.Success{}, err
	}
	if err := r.files.prepare(ctx, r.task, r.command); err != nil {
		return wire.Success{}, err
	}
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go r.watchSizes(running, abort)
	var stdout io.Writer = &cappedOutput{run: r, abort: abort}
	if r.command.uses[outputFile] {
		stdout = nil // It is no output, so it joins the logs.
	}
	state, err := execute(running, r.cmd(r.task, &r.files), r.launch, stdout, &r.logs)
	switch {
	case running.Err() != nil && ctx.Err() == nil:
		return wire.Success{}, context.Cause(running)
	case err != nil:
		return wire.Success{}, err
	case !state.Success():
		return wire.Success{}, r.failure(state)
	}

	var success wire.Success
	if success.Result, err = r.result(); err != nil {
		return success, err
	}
	if success.Units, err = r.units(); err != nil {
		return success, err
	}
	return success, r.upload(ctx, len(success.Result) > 0)
}

func (r *run) failure(state *os.ProcessState) *client.Failure {
	r.note("the command ended with %v", state)
	written, _ := r.read(errorFile, 4*messageRead) // An unreadable message is no message.
	return &client.Failure{
		Message: cmp.Or(textfile.Head(string(written), messageRead), r.messages[state.ExitCode()], defaultMessage),
		Retry:   state.ExitCode() == exitRetry,
	}
}

func (r *run) result() ([]byte, error) {
	text, err := r.read(resultFile, resultRead)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	if err := json.Unmarshal(text, new(jsontext.Value), wire.Options); err != nil {
		r.note("{result} must hold one JSON value: %v", err)
		return nil, &client.Failure{Message: "the worker's result is not valid JSON"}
	}
	return text, nil
}

func (r *run) units() (*int64, error) {
	text, err := r.read(unitsFile, 256)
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

// upload sends the output. A job may go without one, unless the command names
// {output} and left nothing at all to show.
func (r *run) upload(ctx context.Context, hasResult bool) error {
	if !r.command.uses[outputFile] {
		if content := r.stdout.content(); content != nil {
			return r.task.PutOutput(ctx, "", content)
		}
		return nil
	}
	extension := r.command.extensions[outputFile]
	file, err := r.openWritten(r.files.path(outputFile, extension))
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasResult:
		return nil
	case err != nil:
		r.note("the command exited 0, but {output}%s cannot be read: %v; its folder holds: %s", extension, err, r.listing())
		return &client.Failure{Message: "the worker wrote no output"}
	}
	defer file.Close()
	return r.task.PutOutput(ctx, extension, file)
}

// read returns the start of a placeholder's file as trimmed text, or nothing if it was not written.
func (r *run) read(name placeholder, limit int64) ([]byte, error) {
	if !r.command.uses[name] {
		return nil, nil
	}
	file, err := r.openWritten(r.files.path(name, r.command.extensions[name]))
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

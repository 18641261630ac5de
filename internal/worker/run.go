package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
	"github.com/ringback-dev/ringback/wire"
)

const shortagePause = time.Second

// handle is the queue's [client.Handler].
func (r *runner) handle(ctx context.Context, t *client.Task) (wire.Success, error) {
	run, success, err := r.try(ctx, t)
	if shortage(err) {
		// To report it would use up the runs of every queued job in a moment.
		r.log.Warn("a job waits, within its time limit, for what this machine lacks", "job", t.Job.ID, "error", err)
	}
	for shortage(err) {
		ended := await(ctx.Done(), shortagePause)
		if ended {
			break
		}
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
	args, err := r.arguments()
	if err != nil {
		return wire.Success{}, err
	}
	err = cmp.Or(r.space.check(), ctx.Err())
	if err != nil {
		return wire.Success{}, err
	}
	err = r.files.prepare(ctx, r.task, r.command)
	if err != nil {
		return wire.Success{}, err
	}
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go r.watchSizes(running, abort)
	var stdout io.Writer = &cappedOutput{run: r, abort: abort}
	if r.command.Uses(cmdline.Output) || r.command.Uses(cmdline.Outputs) {
		stdout = nil // It is no output, so it joins the logs.
	}
	state, err := execute(running, r.cmd(args), r.launch, stdout, &r.logs)
	switch {
	case running.Err() != nil && ctx.Err() == nil:
		return wire.Success{}, context.Cause(running)
	case err != nil:
		return wire.Success{}, err
	case !state.Success():
		return wire.Success{}, r.failure(state)
	}
	abort(nil) // The upload may be long, and needs no watch on sizes.
	return r.outcome(ctx)
}

// arguments returns the command line for the job, or the failure of a job that the command cannot take.
func (r *run) arguments() ([]string, error) {
	count := len(r.task.Files())
	if count > 1 && !r.command.Uses(cmdline.Inputs) {
		r.note("the command takes one file; write {inputs} in it, or set max_files = 1")
		return nil, &client.Failure{Message: fmt.Sprintf("the job has %d files, and the queue %s takes one", count, r.task.Job.Queue)}
	}
	r.files.inputs = stageNames(r.command, r.task.Files())
	args, err := r.command.Expand(r.task.Job.Input, r.files.paths())
	if err != nil {
		return nil, &client.Failure{Message: err.Error()}
	}
	return args, nil
}

func (r *run) cmd(args []string) *exec.Cmd {
	t, f := r.task, &r.files
	// These come first, so that a queue may set its own.
	env := []string{"HOME=" + f.home(), "TMPDIR=" + f.temp(), "TMP=" + f.temp(), "TEMP=" + f.temp()}
	env = append(env, r.env...)
	env = append(env,
		"RINGBACK_LEASE="+t.Lease,
		"RINGBACK_JOB_ID="+t.Job.ID,
		"RINGBACK_JOB_INPUT="+f.jobInput,
		"RINGBACK_ACCOUNT="+t.Job.Account,
		"RINGBACK_FILE_NAMES="+f.names(),
	)
	if t.HasFile() {
		env = append(env, "RINGBACK_FILE_NAME="+t.Files()[0].Name)
	}
	if t.Traceparent != "" {
		env = append(env, "TRACEPARENT="+t.Traceparent)
	}
	cmd := &exec.Cmd{Path: r.command.program, Args: args, Env: env}
	if f.stdin != nil {
		cmd.Stdin = f.stdin
	}
	return cmd
}

// Package worker runs an operator's command for each job of a queue. It owns
// what the command sees (arguments, files, environment) and how its exit
// becomes the job's outcome. Leases are the business of [client.Worker].
package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os/exec"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

// Options describes the queue to work.
type Options struct {
	// Name is the queue's name.
	Name string
	config.Queue
	config.Confinement
	// URL is where the command reaches the server.
	URL string
	Log *slog.Logger
}

// Check finds the mistakes in a command that would fail every job.
func Check(command []string) error {
	_, err := parseCommand(command)
	return err
}

// CheckQueues stops a start that would fail every job of a queue.
func CheckQueues(queues map[string]config.Queue) error {
	for name, q := range queues {
		if len(q.Command) > 0 {
			if err := Check(q.Command); err != nil {
				return fmt.Errorf("queue %s: %w", name, err)
			}
		}
	}
	return nil
}

// Run works the queue until ctx ends, and returns nil after a clean stop.
func Run(ctx context.Context, q client.Queue, o Options) error {
	command, err := parseCommand(o.Command)
	if err != nil {
		return err
	}
	sandbox, err := newSandbox(command, o.Queue, o.Confinement)
	if err != nil {
		return err
	}
	space, err := newWorkspace()
	if err != nil {
		return fmt.Errorf("making a folder for jobs: %w; set TMPDIR to a writable folder", err)
	}
	defer space.close()

	env := append([]string{"RINGBACK_URL=" + o.URL}, environment(o.Env)...)
	r := &runner{
		sandbox:  sandbox,
		maxDisk:  o.MaxRunDisk,
		command:  command,
		env:      prependPath(env, space.bin),
		messages: o.Errors,
		space:    space,
		log:      cmp.Or(o.Log, slog.Default()),
	}
	r.warnOfGaps(o.Name)
	return client.Worker{Queue: q, Name: o.Name, Slots: o.Workers, Handler: r.handle, Log: o.Log}.Run(ctx)
}

// runner holds what is the same for every job of a queue.
type runner struct {
	// sandbox is nil if the command runs unconfined.
	sandbox  *confine.Sandbox
	maxDisk  config.Size
	command  *command
	env      []string
	messages map[int]string
	space    *workspace
	log      *slog.Logger
}

func (r *runner) cmd(t *client.Task, f *files) *exec.Cmd {
	// These come first, so that a queue may set its own.
	env := []string{"HOME=" + f.home(), "TMPDIR=" + f.temp(), "TMP=" + f.temp(), "TEMP=" + f.temp()}
	env = append(env, r.env...)
	env = append(env, "RINGBACK_LEASE="+t.Lease, "RINGBACK_JOB_ID="+t.Job.ID, "RINGBACK_JOB_INPUT="+f.jobInput)
	if t.Traceparent != "" {
		env = append(env, "TRACEPARENT="+t.Traceparent)
	}
	cmd := &exec.Cmd{Path: r.command.program, Args: r.command.expand(f.path), Env: env}
	if f.stdin != nil {
		cmd.Stdin = f.stdin
	}
	return cmd
}

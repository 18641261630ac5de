// Package worker works a queue as its settings say. For a command it owns what
// the command sees (arguments, files, environment) and how its exit becomes the
// job's outcome. Leases are the business of [client.Worker].
package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
	"github.com/ringback-dev/ringback/internal/worker/confine"
	"github.com/ringback-dev/ringback/internal/worker/httpworker"
)

// Options describes the queue to work.
type Options struct {
	// Name is the queue's name.
	Name string
	config.Queue
	config.Confinement
	// ServerURL is where the command reaches the server.
	ServerURL string
	// CAFile holds further roots to trust for the queue's URL.
	CAFile string
	Log    *slog.Logger
}

// Check finds the mistakes in a command that would fail every job.
func Check(command []string) error {
	_, err := parseCommand(command)
	return err
}

// CheckQueues stops a start that would fail every job of a queue.
func CheckQueues(queues map[string]config.Queue) error {
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		var err error
		switch {
		case q.URL != "":
			err = httpworker.Check(q)
		case len(q.Command) > 0:
			err = Check(q.Command)
		}
		if err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
	}
	return nil
}

// Run works the queue, with its service or its command, until ctx ends. It returns nil after a clean stop.
func Run(ctx context.Context, q client.Queue, o Options) error {
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.URL == "" {
		return runCommand(ctx, q, o)
	}
	service, err := httpworker.New(o.Queue, o.CAFile, o.Log.With("queue", o.Name))
	if err != nil {
		return err
	}
	return client.Worker{
		Queue: q, Name: o.Name, Slots: o.Workers, Log: o.Log,
		Handler: service.Handle, Ready: service.Await, SeveralFiles: true,
	}.Run(ctx)
}

func runCommand(ctx context.Context, q client.Queue, o Options) error {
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

	env := append([]string{"RINGBACK_URL=" + o.ServerURL}, environment(o.Env)...)
	r := &runner{
		sandbox:  sandbox,
		maxDisk:  o.MaxRunDisk,
		command:  command,
		env:      prependPath(env, space.bin),
		messages: o.Errors,
		space:    space,
		log:      o.Log,
	}
	r.warnOfGaps(o.Name)
	return client.Worker{
		Queue: q, Name: o.Name, Slots: o.Workers, Log: o.Log,
		Handler: r.handle, SeveralFiles: command.Uses(cmdline.Inputs),
	}.Run(ctx)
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

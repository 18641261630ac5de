package worker

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

// DevPrefix begins the name of the temporary folder in which dev keeps its data.
const DevPrefix = "ringback-dev-"

// CheckConfinement is [CheckQueues], and also refuses a command that cannot be confined as its queue asks.
func CheckConfinement(queues map[string]config.Queue, c config.Confinement) error {
	err := CheckQueues(queues)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		if len(q.Command) == 0 {
			continue
		}
		command, err := parseCommand(q.Command)
		if err == nil {
			_, err = newSandbox(command, q, c)
		}
		if err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
	}
	return nil
}

// newSandbox returns nil if commands are to run unconfined.
func newSandbox(command *command, q config.Queue, c config.Confinement) (*confine.Sandbox, error) {
	unsupported := confine.Supported()
	switch {
	case q.NoNetwork && unsupported != nil:
		return nil, fmt.Errorf("the network cannot be turned off here: %w", unsupported)
	case q.NoNetwork && c.Unconfined:
		return nil, errors.New("the network cannot be turned off with --unconfined; leave out one of the two")
	case c.Unconfined:
		return nil, nil
	case unsupported != nil:
		return nil, fmt.Errorf("commands cannot be confined here: %w; to run them with access to Ringback's keys and data, give --unconfined", unsupported)
	}
	return confine.New(confine.Policy{
		Program:      command.program,
		Args:         q.Command[1:],
		Env:          environment(q.Env),
		Read:         q.Read,
		Write:        q.Write,
		Secrets:      c.Secrets,
		TempPrefixes: []string{workspacePrefix, DevPrefix},
		NoNetwork:    q.NoNetwork,
	})
}

// warnOfGaps tells the operator where a command gets less confinement than the manual promises.
func (r *runner) warnOfGaps(queue string) {
	if r.sandbox == nil {
		r.log.Warn("the command runs unconfined, so a file that it is given may make it read Ringback's keys and data", "queue", queue)
		return
	}
	for _, gap := range r.sandbox.Gaps() {
		r.log.Warn("on this system "+gap, "queue", queue)
	}
}

// launch starts the run's process by calling start, inside the sandbox if there is one.
func (r *run) launch(start func() error) (release func(), err error) {
	if r.sandbox == nil {
		return func() {}, start()
	}
	return r.sandbox.Start(confine.Run{Folder: r.files.dir, Read: r.space.shared(), Stdin: r.files.stdin}, start)
}

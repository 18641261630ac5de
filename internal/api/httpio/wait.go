package httpio

import (
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/wire"
)

// waitBytes is about the memory that a request uses while it waits: its stack, its buffers and a job's state.
const waitBytes = 24 << 10

// maxFilesInWait is as many as that covers.
const maxFilesInWait = 16

// BeginWait counts the call as one that waits or streams, until it ends.
func (c *Call) BeginWait() error {
	if c.waiting {
		return nil
	}
	c.waiting = c.router.memory.waits.TryTake(c.owner(), waitBytes)
	if !c.waiting {
		return errNoMemory
	}
	return nil
}

func (c *Call) endWait() {
	if c.waiting {
		c.router.memory.waits.Give(c.owner(), waitBytes)
	}
}

// Job returns a job, after waiting for it to finish as Prefer: wait asks. The call then has a turn.
func (c *Call) Job(jobs *job.Service, id string) (wire.Job, error) {
	wait := c.Wait()
	if wait == 0 {
		return c.ReadJob(jobs, id, 0)
	}
	if err := c.BeginWait(); err != nil {
		return wire.Job{}, err
	}
	contentBytes, err := jobs.Await(c.Context(), c.Who, id, wait)
	if err != nil {
		return wire.Job{}, err
	}
	return c.ReadJob(jobs, id, contentBytes)
}

// ReadJob reads a whole job in a turn, which the call then has. It first waits for room for
// an answer with so much content, so that many calls which wake at once are served one after another.
func (c *Call) ReadJob(jobs *job.Service, id string, contentBytes int) (wire.Job, error) {
	if err := c.reserve(int64(contentBytes)); err != nil {
		return wire.Job{}, err
	}
	if err := c.TakeTurn(); err != nil {
		return wire.Job{}, err
	}
	j, err := jobs.Get(c.Context(), c.Who, id)
	c.readBytes = job.StateOf(j).ContentBytes
	return j, err
}

// Settled returns a job that has just been accepted as it stands after the wait that Prefer: wait asks for.
// It cannot fail, since the answer must say that the job was accepted whatever happens meanwhile.
// The caller must have let go of the request's body.
func (c *Call) Settled(jobs *job.Service, accepted wire.Job) wire.Job {
	if c.Wait() == 0 || c.BeginWait() != nil {
		return accepted
	}
	if len(accepted.Input) > freeMemory/4 {
		accepted.Input = nil
	}
	if len(accepted.Files) > maxFilesInWait {
		accepted.Files = nil
	}
	c.ReleaseMemory()
	c.accepted = true
	later, err := c.Job(jobs, accepted.ID)
	if err != nil {
		return accepted
	}
	return later
}

package cli

import (
	"context"
	"errors"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// progressLimit keeps a silent server from delaying the job.
const progressLimit = 10 * time.Second

type progressCmd struct {
	Stage        string  `placeholder:"NAME" help:"What the job is doing now."`
	Percent      float64 `placeholder:"N" help:"How far it is, from 0 to 100."`
	NewIteration bool    `help:"Start another iteration, which sends another job.running event."`
	urlFlag
	Lease string `placeholder:"TOKEN" help:"The job's lease. A worker gives it to its command as RINGBACK_LEASE."`
}

func (c *progressCmd) Run(ctx context.Context, given settings) error {
	if c.Lease == "" {
		return errors.New("there is no job to report on; run this from a worker's command, which gets RINGBACK_LEASE")
	}
	progress := wire.Progress{NewIteration: c.NewIteration}
	if given.sources["stage"] != fromDefault {
		progress.Stage = &c.Stage
	}
	if given.sources["percent"] != fromDefault {
		progress.Percent = &c.Percent
	}
	api, err := c.connect("")
	if err != nil {
		return err
	}
	defer api.Close()
	ctx, cancel := context.WithTimeout(ctx, progressLimit)
	defer cancel()
	_, err = api.Progress(ctx, c.Lease, progress)
	return err
}

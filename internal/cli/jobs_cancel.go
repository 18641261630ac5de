package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/ringback-dev/ringback/wire"
)

type jobsCancel struct {
	ID string `arg:"" optional:"" help:"The job's id. Without one, the flags select the jobs."`
	accountFlag
	Queue  string         `placeholder:"NAME" help:"Only this queue's."`
	Status wire.JobStatus `placeholder:"STATUS" help:"Only those that are pending, quota_pending, queued or running."`
	spanFlags
	All    bool `help:"Cancel every unfinished job, or with --account every one of that account."`
	DryRun bool `help:"Only count them."`
}

func (c *jobsCancel) Run(ctx context.Context, r *remote) error {
	// The account is no filter here. It may come from a variable, and then a script's empty id would cancel all its jobs.
	filtered := c.Queue != "" || c.Status != "" || c.span() != wire.Span{}
	bulk := filtered || c.All || c.DryRun
	switch {
	case c.ID != "" && bulk:
		return usageError{errors.New("give a job's id or the flags that select several, not both")}
	case c.ID != "":
		return r.show(r.CancelJob(ctx, c.ID))
	case !bulk:
		return usageError{errors.New("give a job's id, a filter such as --queue or --status, or --all")}
	}
	done, err := r.CancelJobs(ctx, wire.BulkCancel{Account: c.Account, Queue: c.Queue, Status: c.Status, Span: c.span(), DryRun: c.DryRun})
	if err != nil || r.json {
		return r.show(done, err)
	}
	jobs := fmt.Sprint(done.Count, " jobs")
	if done.Count == 1 {
		jobs = "1 job"
	}
	if done.DryRun {
		return r.showAlone("would cancel " + jobs)
	}
	return r.showAlone("canceled " + jobs)
}

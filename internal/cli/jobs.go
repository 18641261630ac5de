package cli

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type jobsCmd struct {
	remoteFlags
	List   jobsList   `cmd:"" example:"ringback jobs list --status failed --since 1h" help:"List jobs, newest first."`
	Show   jobsShow   `cmd:"" example:"ringback jobs show JOB_ID" help:"Show a job; to an admin key, with its logs."`
	Wait   jobsWait   `cmd:"" example:"ringback jobs wait JOB_ID --output report.txt" help:"Follow a job to its end, and exit 1 unless it succeeds."`
	Output jobsOutput `cmd:"" aliases:"download" example:"ringback jobs output JOB_ID --output report.txt" help:"Download a job's outputs."`
	Rerun  jobsRerun  `cmd:"" example:"ringback jobs rerun JOB_ID --wait" help:"Make a new job from a finished one's files and input."`
	Cancel jobsCancel `cmd:"" example:"ringback jobs cancel --queue ocr --status queued --dry-run" help:"Cancel a job, or all the unfinished ones that the flags select."`
	Delete jobsDelete `cmd:"" example:"ringback jobs delete JOB_ID" help:"Delete a job with its files, events and deliveries."`
	Queues jobsQueues `cmd:"" example:"ringback jobs queues" help:"List the queues and their lengths."`
}

type jobArg struct {
	ID string `arg:"" help:"The job's id."`
}

type (
	jobsShow   struct{ jobArg }
	jobsDelete struct{ jobArg }
	jobsQueues struct{}
)

func (c *jobsShow) Run(ctx context.Context, r *remote) error   { return r.show(r.Job(ctx, c.ID)) }
func (c *jobsDelete) Run(ctx context.Context, r *remote) error { return r.DeleteJob(ctx, c.ID) }

func (jobsQueues) Run(ctx context.Context, r *remote) error {
	return list(r, listFlags{All: true}, r.Queues(ctx), terminal.Table[wire.Queue]{
		Headings: "NAME QUEUED RUNNING AVERAGE_RUN",
		Cells: func(q wire.Queue) []string {
			return []string{q.Name, number(&q.Queued), number(&q.Running), fmt.Sprintf("%.2fs", q.AverageRunSeconds)}
		},
	})
}

type jobsList struct {
	accountFlag
	Queue  string         `placeholder:"NAME" help:"Only this queue's."`
	Status wire.JobStatus `placeholder:"STATUS" help:"Only those with this status, such as queued, running or failed."`
	spanFlags
	listFlags
}

func (c *jobsList) Run(ctx context.Context, r *remote) error {
	filter := wire.JobFilter{Account: c.Account, Queue: c.Queue, Status: c.Status, Span: c.span(), Page: c.page()}
	return list(r, c.listFlags, r.Jobs(ctx, filter), terminal.Table[wire.Job]{
		Headings: "ID ACCOUNT QUEUE STATUS CREATED FILE",
		Cells: func(j wire.Job) []string {
			return []string{j.ID, j.Account, j.Queue, string(j.Status), when(j.CreatedAt), j.FileName}
		},
	})
}

type jobsWait struct {
	jobArg
	outputFlags
}

func (c *jobsWait) Run(ctx context.Context, r *remote) error {
	f, err := newFollower(r, c.outputFlags, 1)
	if err != nil {
		return err
	}
	defer f.status.Close()
	job, err := r.Job(ctx, c.ID)
	if err == nil {
		err = f.follow(ctx, job.FileName, job)
	}
	return f.verdict(err)
}

type jobsRerun struct {
	jobArg
	Wait bool `short:"w" help:"Follow the new job to its end, and exit 1 unless it succeeds."`
	outputFlags
	IdempotencyKey string `placeholder:"TEXT" help:"With the same key, a repeat within 24 hours makes no new job."`
}

func (c *jobsRerun) Run(ctx context.Context, r *remote) error {
	f, err := newFollower(r, c.outputFlags, 1)
	if err != nil {
		return err
	}
	defer f.status.Close()
	var options []client.CallOption
	if c.IdempotencyKey != "" {
		options = append(options, client.IdempotencyKey(c.IdempotencyKey))
	}
	job, err := r.Rerun(ctx, c.ID, options...)
	if err != nil {
		return err
	}
	if c.Wait || c.Output != "" {
		return f.verdict(f.follow(ctx, job.FileName, job))
	}
	return f.verdict(f.leave(job.FileName, job))
}

type jobsOutput struct {
	jobArg
	Output string `short:"o" default:"-" placeholder:"PATH" help:"A file or a folder; standard output by default."`
	zipFlag
}

func (c *jobsOutput) Run(ctx context.Context, r *remote) error {
	to, err := newDestination(outputFlags{c.Output, c.zipFlag}, 1)
	if err != nil {
		return err
	}
	job, err := r.Job(ctx, c.ID)
	if err != nil {
		return err
	}
	_, err = to.download(ctx, r, job)
	return err
}

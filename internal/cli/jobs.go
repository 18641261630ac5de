package cli

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

type jobsCmd struct {
	remoteFlags
	List   jobsList   `cmd:"" example:"ringback jobs list --status failed --since 1h" help:"List jobs, newest first."`
	Show   jobsShow   `cmd:"" example:"ringback jobs show JOB_ID" help:"Show a job; to an admin key, with its logs."`
	Wait   jobsWait   `cmd:"" example:"ringback jobs wait JOB_ID --output report.txt" help:"Follow a job to its end, and exit 1 unless it succeeds."`
	Output jobsOutput `cmd:"" aliases:"download" example:"ringback jobs output JOB_ID --output report.txt" help:"Download a job's output."`
	Cancel jobsCancel `cmd:"" example:"ringback jobs cancel JOB_ID" help:"Cancel a job."`
	Delete jobsDelete `cmd:"" example:"ringback jobs delete JOB_ID" help:"Delete a job with its files, events and deliveries."`
	Queues jobsQueues `cmd:"" example:"ringback jobs queues" help:"List the queues and their lengths."`
}

type jobArg struct {
	ID string `arg:"" help:"The job's id."`
}

type (
	jobsShow   struct{ jobArg }
	jobsCancel struct{ jobArg }
	jobsDelete struct{ jobArg }
	jobsQueues struct{}
)

func (c *jobsShow) Run(ctx context.Context, r *remote) error   { return r.show(r.Job(ctx, c.ID)) }
func (c *jobsCancel) Run(ctx context.Context, r *remote) error { return r.show(r.CancelJob(ctx, c.ID)) }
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
	Output string `short:"o" placeholder:"PATH" help:"Save the output: to a file, into a folder, or with - to standard output."`
}

func (c *jobsWait) Run(ctx context.Context, r *remote) error {
	f, err := newFollower(r, c.Output, 1)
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

type jobsOutput struct {
	jobArg
	Output string `short:"o" default:"-" placeholder:"PATH" help:"A file or a folder; standard output by default."`
}

func (c *jobsOutput) Run(ctx context.Context, r *remote) error {
	to, err := newDestination(c.Output, 1)
	if err == nil {
		_, err = to.download(ctx, r, c.ID)
	}
	return err
}

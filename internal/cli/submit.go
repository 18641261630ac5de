package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/wait"
	"github.com/ringback-dev/ringback/wire"
)

type submitCmd struct {
	Files   []string `arg:"" optional:"" sep:"none" name:"file" help:"A job for each: a path, a URL for the server to fetch, or - for standard input."`
	OneJob  bool     `help:"Send the files, or the URLs, as one job, in this order."`
	FromJob string   `placeholder:"ID" help:"Take a succeeded job's outputs as the files."`
	Wait    bool     `short:"w" help:"Follow the jobs to their end, and exit 1 unless all succeed."`
	outputFlags
	accountFlag
	Queue    string `placeholder:"NAME" help:"The queue, if not the default one."`
	Input    string `placeholder:"JSON" help:"JSON for the worker, or @FILE. With it, a job needs no file."`
	Name     string `placeholder:"NAME" help:"The file's name, if not its own."`
	Metadata string `placeholder:"JSON" help:"An object of your own, or @FILE, which the job and its events carry."`
	Priority int64  `placeholder:"N" help:"Among the account's jobs a higher one goes first; from --priority=-1000 to 1000."`
	RunAt    future `placeholder:"TIME" help:"Start no earlier: 90m, 7d, a date in UTC or RFC 3339."`
	callbackFlags
	WebhookEvents  []string `placeholder:"TYPE" help:"The event types for the callback; all by default."`
	IdempotencyKey string   `placeholder:"TEXT" help:"With the same key and files, a repeat within 24 hours makes no new jobs."`
	Parallel       count    `default:"32" help:"Jobs to upload, and to follow, at once."`
	remoteFlags
}

// submitted is a job, and the argument that it was made of.
type submitted struct {
	label string
	job   wire.Job
}

// newJob returns what all the jobs have in common.
func (c *submitCmd) newJob(r *remote) (job wire.NewJob, err error) {
	job = wire.NewJob{
		Account: c.Account, Queue: c.Queue, FileName: c.Name, FromJob: c.FromJob, Priority: c.Priority, RunAt: wire.Time(c.RunAt),
		WebhookURL: c.WebhookURL, WebhookSecret: c.WebhookSecret, WebhookEvents: c.WebhookEvents,
	}
	switch {
	case len(c.Files) == 0 && c.Input == "" && c.FromJob == "":
		return job, errors.New("give a file to submit, --from-job, or --input for a job without a file")
	case len(c.Files) > 0 && c.FromJob != "":
		return job, errors.New("give files or --from-job, not both")
	}
	if c.Input != "" {
		job.Input, err = r.readJSON("--input", c.Input)
		if err != nil {
			return job, err
		}
	}
	if c.Metadata != "" {
		job.Metadata, err = r.readJSON("--metadata", c.Metadata)
	}
	return job, err
}

func (c *submitCmd) Run(ctx context.Context, r *remote) error {
	c.Wait = c.Wait || c.Output != ""
	job, err := c.newJob(r)
	if err != nil {
		return err
	}
	args, err := findFiles(c.Files)
	if err != nil {
		return err
	}
	uploads, err := groupFiles(args, c.OneJob)
	if err != nil {
		return err
	}
	size := totalSize(args)
	f, err := newFollower(r, c.outputFlags, len(uploads))
	if err != nil {
		return err
	}
	defer f.status.Close()
	if len(uploads) == 1 {
		f.status.StartUpload(uploads[0].label, size)
	} else {
		f.status.StartUpload(fmt.Sprint(len(uploads), " files"), size)
	}

	// Uploads do not wait for jobs to end, so that every job has its place in the queue early.
	all, ctx := errgroup.WithContext(ctx)
	accepted := make(chan submitted, len(uploads))
	workers := min(int(c.Parallel), len(uploads))
	all.Go(func() error {
		defer close(accepted)
		defer f.status.EndUpload()
		return c.uploadAll(ctx, f, job, uploads, accepted)
	})
	for i := 0; c.Wait && i < workers; i++ {
		all.Go(func() error {
			for s := range accepted {
				if err := f.follow(ctx, s.label, s.job); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return f.verdict(all.Wait())
}

// uploadAll goes on after a file that cannot be read, or is refused for its size, name or URL. Any other refusal
// would meet the rest too, so it starts no more; but those under way finish, or the user would not learn of their jobs.
func (c *submitCmd) uploadAll(ctx context.Context, f *follower, job wire.NewJob, uploads []upload, accepted chan<- submitted) error {
	var next atomic.Int64
	uploaders, going := errgroup.WithContext(ctx)
	for range min(int(c.Parallel), len(uploads)) {
		uploaders.Go(func() error {
			for {
				i := next.Add(1) - 1
				if i >= int64(len(uploads)) || going.Err() != nil {
					break
				}
				u := uploads[i]
				made, err := c.upload(ctx, f, job, u)
				refusal, _ := errors.AsType[*wire.Problem](err)
				_, unreadable := errors.AsType[*fs.PathError](err)
				switch {
				case unreadable:
					f.fail("", fileError(err))
				case refusal != nil && len(uploads) > 1 && strings.Contains(refusal.Detail, "(min_files)"):
					return fmt.Errorf("%w; send them together with --one-job", err)
				case refusal != nil && (refusal.Status == http.StatusRequestEntityTooLarge || strings.HasPrefix(refusal.Field, "file")):
					f.fail(u.label, err)
				case err != nil:
					return err
				case c.Wait:
					accepted <- submitted{u.label, made}
				default:
					if err := f.leave(u.label, made); err != nil {
						return err
					}
				}
			}
			return ctx.Err()
		})
	}
	return uploaders.Wait()
}

// upload makes one job. For a user who waits anyway, it also waits for room under the account's max_unfinished.
func (c *submitCmd) upload(ctx context.Context, f *follower, job wire.NewJob, u upload) (wire.Job, error) {
	var options []client.CallOption
	if c.IdempotencyKey != "" { // each file needs a key of its own
		options = append(options, client.IdempotencyKey(fmt.Sprintf("%x", sha256.Sum256([]byte(c.IdempotencyKey+"\x00"+u.identity())))))
	}
	pause := 50 * time.Millisecond
	for {
		made, err := u.send(ctx, f, job, options)
		if !c.Wait || totalSize(u.args) < 0 || client.Status(err) != http.StatusTooManyRequests {
			return made, err
		}
		f.crowded.Do(func() { f.note("waiting for room: %v", err) })
		if wait.For(ctx, pause) != nil {
			return made, ctx.Err()
		}
		pause = min(2*pause, 2*time.Second)
	}
}

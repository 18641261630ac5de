package job

import (
	"cmp"
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// Forever as [Submission.Keep] keeps a job until it is deleted.
const Forever time.Duration = -1

// Submission asks for a job.
type Submission struct {
	wire.NewJob
	Files []Upload
	// Contract, if not empty, takes the place of the account's.
	Contract string
	// Keep, if not 0, takes the place of the retention setting.
	Keep time.Duration
	// Deduplicate makes no job of a file that an unfinished or succeeded job, submitted the same way, has.
	Deduplicate bool
}

// Accepted is the job of a submission. For a duplicate it is the earlier job.
type Accepted struct {
	Job       wire.Job `json:"job"`
	Duplicate bool     `json:"duplicate,omitzero"`
	// FileName is the submission's own.
	FileName string `json:"file_name,omitempty"`
}

// draft is a job that has been checked as far as it can be ahead of its write.
type draft struct {
	row store.Job
	// Its files are uploads, or so many URLs, or those of a source.
	uploads []Upload
	urls    int
	source  *source
	// resumed are the resumable uploads that the uploads were made from.
	resumed []store.ID
	// field is where the request has them.
	field string
	// refusal is for the write to give, unless the request is a repeat.
	refusal error
}

// Submit makes jobs for one account, all or none. key is the request's Idempotency-Key, or "".
func (s *Service) Submit(ctx context.Context, who account.Caller, key string, all ...Submission) ([]Accepted, error) {
	id, err := accountFor(who, all[0].Account)
	if err != nil {
		return nil, err
	}
	drafts := make([]draft, len(all))
	defer s.discardAssembled(drafts)
	for i := range all {
		if who.Token != nil {
			drafts[i], err = s.prepareForToken(ctx, who, &all[i])
		} else {
			drafts[i], err = s.prepare(ctx, who, id, &all[i])
		}
		if err != nil {
			return nil, err
		}
	}
	once, err := idempotency.New(who.Role, key, "job", fingerprints(all))
	if err != nil {
		return nil, err
	}
	s.Accounts.Charge(who, len(all)-1) // each job counts as a request
	noteOrigin, err := s.admitOrigin(ctx, who, id, all[0].WebhookURL)
	if err != nil {
		return nil, err
	}
	return s.accept(ctx, who, once.Of(who.Guest), drafts, noteOrigin)
}

// accept makes the jobs of one account in one write, unless the request is a repeat. also runs in that write.
func (s *Service) accept(ctx context.Context, who account.Caller, once idempotency.Request, drafts []draft, also func(*store.Tx)) ([]Accepted, error) {
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return nil, err
	}
	id := drafts[0].row.Account
	scope := once.Scope(id)
	scope.Queues = []string{drafts[0].row.Queue, drafts[0].row.StepQueue}
	scope.Lines = []store.LineKey{drafts[0].row.Line()}
	// accepted stays nil if the request is a repeat.
	var accepted []Accepted
	kept, err := store.Decide(s.Store, scope, func(tx *store.Tx) ([]Accepted, error) {
		accepted = nil
		return idempotency.Do(tx, s.Box, id, once, func() (kept []Accepted, err error) {
			also(tx)
			accepted, err = s.addAll(ctx, tx, drafts, free)
			return withoutContent(accepted), err
		})
	})
	if err != nil {
		for _, d := range drafts {
			keepIfUnsure(err, d.uploads)
		}
		return nil, err
	}
	if accepted == nil {
		return s.restoreContent(ctx, kept, drafts)
	}
	// Each further file counts as a request, since a few bytes of from_job can name a thousand.
	s.Accounts.Charge(who, max(len(accepted[0].Job.Files)-1, 0))
	return accepted, nil
}

func newRow(ctx context.Context, account, queue string) store.Job {
	return store.Job{Account: account, Queue: queue, StepQueue: queue, Percent: -1, Units: -1, Trace: telemetry.Traceparent(ctx)}
}

// prepare checks a submission for an account.
func (s *Service) prepare(ctx context.Context, who account.Caller, id string, sub *Submission) (d draft, err error) {
	queue, err := s.queueOf(ctx, who, id, sub.Queue)
	if err := cmp.Or(err, s.checkFields(&sub.NewJob)); err != nil {
		return d, err
	}
	d.row = newRow(ctx, id, queue)
	j := &d.row
	j.Metadata = wire.NotNull(sub.Metadata)
	j.Priority = sub.Priority
	j.RunAt = store.At(sub.RunAt.Time)
	j.Contract = sub.Contract
	j.Keep = sub.Keep
	j.Deduplicate = sub.Deduplicate
	if err := s.prepareInput(j, wire.NotNull(sub.Input)); err != nil {
		return d, err
	}
	j.Callback, err = s.prepareCallback(ctx, who, id, sub)
	if err == nil {
		err = s.prepareFiles(ctx, who, &d, sub)
	}
	return d, err
}

// prepareInput gives a job its input as its queue takes it, and its steps if that is a pipeline.
func (s *Service) prepareInput(j *store.Job, input []byte) (err error) {
	queue := s.Config.Queue(j.Queue)
	j.Input, err = checkInput(&queue, input)
	if err != nil || len(queue.Steps) == 0 {
		return err
	}
	return s.planSteps(j, &queue)
}

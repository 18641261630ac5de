package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// source is an earlier job whose files a new one shares.
type source struct {
	id string
	// rerun takes its inputs, and not its outputs.
	rerun bool
}

// describeSource completes what is known of a job's files, if they were stored by an earlier format.
// It leaves a job that is not there to the write, since the request may be a repeat.
func (s *Service) describeSource(ctx context.Context, account, id string) error {
	j, err := s.Store.Job(ctx, store.ParseID(id))
	if j == nil || j.Account != account {
		return err
	}
	files := slices.Concat(j.Inputs.List(), j.Outputs.List())
	if !slices.ContainsFunc(files, func(f store.JobFile) bool { return f.Type == "" }) {
		return nil
	}
	return s.measureJobs(ctx, []*store.Job{j})
}

// shareSource gives a new job the files of its source, with no copy.
func (s *Service) shareSource(tx *store.Tx, j *store.Job, d *draft) error {
	earlier, ok := tx.Job(store.ParseID(d.source.id))
	if !ok || earlier.Account != j.Account {
		return problem.Invalid(d.field, "no job %.140q", d.source.id)
	}
	list := &earlier.Outputs
	if d.source.rerun {
		list = &earlier.Inputs
	} else if !hasOutput(&earlier) {
		return problem.Invalid(d.field, "the job %s has no output; its status is %s", d.source.id, earlier.Status)
	}
	files := list.List()
	err := cmp.Or(s.checkCount(tx, j.Queue, d.field, len(files)), s.checkTypes(j.Queue, d.field, files))
	if err != nil || len(files) == 0 {
		return err
	}
	j.FileName = files[0].Name
	if isRefused(tx, j.Account) {
		return nil
	}
	*list = tx.ShareFiles(*list)
	tx.PutJob(earlier)
	j.Inputs = *list
	return nil
}

// Rerun makes a new job from the files, input and callback of one that has finished. key is the request's Idempotency-Key, or "".
func (s *Service) Rerun(ctx context.Context, who account.Caller, id, key string) (wire.Job, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return wire.Job{}, err
	}
	earlier, err := s.find(ctx, who, id)
	if err != nil {
		return wire.Job{}, err
	}
	d, err := s.prepareRerun(ctx, earlier)
	if err != nil {
		return wire.Job{}, err
	}
	once, err := idempotency.New(who.Role, key, "rerun", d.source.id)
	if err != nil {
		return wire.Job{}, err
	}
	accepted, err := s.accept(ctx, who, once, []draft{d}, func(*store.Tx) {})
	if err != nil {
		return wire.Job{}, err
	}
	return accepted[0].Job, nil
}

func (s *Service) prepareRerun(ctx context.Context, earlier *store.Job) (d draft, err error) {
	if !earlier.Status.Final() {
		return d, problem.Conflict("the job is %s; only one that has finished can be run again", earlier.Status)
	}
	if earlier.FileName != "" && earlier.Inputs == "" {
		return d, problem.Conflict("the job ended as %s, and its files were not kept; submit them again", cmp.Or(earlier.ErrorCode, string(earlier.Status)))
	}
	d.source = &source{id: earlier.String(), rerun: true}
	d.row = newRow(ctx, earlier.Account, earlier.Queue)
	d.row.Metadata = earlier.Metadata
	d.row.Priority = earlier.Priority
	d.row.Contract = earlier.Contract
	d.row.Keep = earlier.Keep
	d.row.Callback = earlier.Callback
	if err := s.prepareInput(&d.row, earlier.Input); err != nil {
		return d, err
	}
	return d, s.describeSource(ctx, earlier.Account, d.source.id)
}

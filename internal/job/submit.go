package job

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// Forever as [Submission.Keep] keeps a job until it is deleted.
const Forever time.Duration = -1

var eventTypes = []string{"job.queued", "job.running", "job.succeeded", "job.failed", "job.canceled", "job.quota_exceeded"}

// Submission asks for a job.
type Submission struct {
	wire.NewJob
	File *Staged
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

// Submit makes jobs for one account, all or none. key is the request's Idempotency-Key, or "".
func (s *Service) Submit(ctx context.Context, who account.Caller, key string, all ...Submission) ([]Accepted, error) {
	id, err := who.For(all[0].Account)
	if err != nil {
		return nil, err
	}
	scope, rows, files := store.Scope{Owner: id}, make([]store.Job, len(all)), make([]*Staged, len(all))
	type content struct {
		Job            wire.NewJob
		Hash, Contract string
	}
	contents := make([]content, len(all))
	for i, sub := range all {
		if rows[i], err = s.prepare(ctx, who, id, sub); err != nil {
			return nil, err
		}
		scope.Queues, files[i] = append(scope.Queues, rows[i].Queue), sub.File
		contents[i] = content{sub.NewJob, cmp.Or(sub.File, &Staged{}).Hash, sub.Contract}
	}
	once, err := idempotency.New(who.Role, key, "job", contents)
	if err != nil {
		return nil, err
	}
	s.Accounts.Charge(who, len(all)-1) // each job counts as a request
	noteOrigin, err := s.admitOrigin(ctx, who, id, all[0].WebhookURL)
	if err != nil {
		return nil, err
	}
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return nil, err
	}
	scope.Add(once.Scope(id))
	// accepted stays nil if the request is a repeat.
	var accepted []Accepted
	kept, err := store.Decide(s.Store, scope, func(tx *store.Tx) ([]Accepted, error) {
		accepted = nil
		return idempotency.Do(tx, s.Box, id, once, func() (kept []Accepted, err error) {
			noteOrigin(tx)
			accepted, err = s.addAll(ctx, tx, rows, files, free)
			return withoutContent(accepted), err
		})
	})
	if err != nil {
		return nil, keepIfUnsure(err, files...)
	}
	if accepted == nil {
		return s.restoreContent(ctx, kept, rows)
	}
	return accepted, nil
}

// admitOrigin is [endpoint.Service.AdmitOrigin] for a submission, whose jobs all have the same callback or none.
func (s *Service) admitOrigin(ctx context.Context, who account.Caller, id, callbackURL string) (note func(*store.Tx), err error) {
	if who.IsAdmin() || strings.TrimSpace(callbackURL) == "" {
		return func(*store.Tx) {}, nil
	}
	return s.Endpoints.AdmitOrigin(ctx, id, callbackURL)
}

// prepare checks a submission and returns its row, as far as that can be known ahead of the write.
func (s *Service) prepare(ctx context.Context, who account.Caller, id string, sub Submission) (j store.Job, err error) {
	j = store.Job{
		Account: id, Queue: cmp.Or(strings.TrimSpace(sub.Queue), config.DefaultQueue), Input: wire.NotNull(sub.Input),
		Contract: sub.Contract, Keep: sub.Keep, Deduplicate: sub.Deduplicate, Percent: -1, Trace: telemetry.Traceparent(ctx),
	}
	if err := cmp.Or(problem.CheckData("input", j.Input, s.Config.Limits.MaxDataSize), s.prepareFile(&j, sub)); err != nil {
		return j, err
	}
	cb := endpoint.Callback{URL: sub.WebhookURL, Secret: sub.WebhookSecret, Types: sub.WebhookEvents}
	if cb.URL == "" && cb.Secret == "" && len(cb.Types) == 0 {
		return j, nil
	}
	cb.Types, err = matchingTypes(cb.Types)
	if err != nil {
		return j, err
	}
	c, err := s.Contracts.Named(sub.Contract)
	if sub.Contract == "" {
		c, err = s.Accounts.Contract(ctx, who, id)
	}
	if err != nil {
		return j, err
	}
	checked, err := s.Endpoints.CheckCallback(cb, c)
	if checked != nil && err == nil {
		j.Callback, err = seal.Value(s.Box, checked)
	}
	return j, err
}

// matchingTypes returns the event types that some patterns stand for. The writer reads them
// for each event of the job, so the patterns themselves, of any number and length, are not kept.
func matchingTypes(patterns []string) (types []string, err error) {
	for _, pattern := range patterns {
		matched := false
		for _, t := range eventTypes {
			if !endpoint.Matches(pattern, t) {
				continue
			}
			matched = true
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
		if !matched {
			return nil, problem.Invalid("webhook_events", "%.140q is none of %s", pattern, strings.Join(eventTypes, ", "))
		}
	}
	return types, nil
}

func (s *Service) prepareFile(j *store.Job, sub Submission) (err error) {
	name := sub.FileName
	switch hasURL := strings.TrimSpace(sub.FileURL) != ""; {
	case hasURL && sub.File != nil:
		return problem.Invalid("file_url", "give a file or a file_url, not both")
	case hasURL:
		u, err := s.Egress.Check(sub.FileURL, false)
		if err != nil {
			return problem.Invalid("file_url", "%v", err)
		}
		if j.FileURL, err = seal.Value(s.Box, u.Raw()); err != nil {
			return err
		}
		j.NamedByURL = name == ""
		name = cmp.Or(name, filename.Mend(u.Path()))
	case sub.File == nil && name != "":
		return problem.Invalid("file_name", "needs a file or a file_url")
	case sub.File == nil:
		return nil
	case sub.Deduplicate:
		j.ContentHash = sub.File.Hash
	}
	j.FileName, err = cleanName("file_name", name)
	return err
}

// CheckFileURL says whether a submission with this file_url would be refused for it.
func (s *Service) CheckFileURL(fileURL, name string) error {
	if strings.TrimSpace(fileURL) == "" {
		return problem.Invalid("file_url", "required")
	}
	return s.prepareFile(&store.Job{}, Submission{NewJob: wire.NewJob{FileURL: fileURL, FileName: name}})
}

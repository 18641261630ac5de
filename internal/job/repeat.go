package job

import (
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// withoutContent returns an answer as its idempotency record keeps it. The record
// outlives a job that is deleted, so it must hold nothing that the customer sent.
func withoutContent(answer []Accepted) []Accepted {
	kept := make([]Accepted, len(answer))
	for i, a := range answer {
		a.FileName, a.Job.FileName = "", ""
		a.Job.Input, a.Job.Result = nil, nil
		kept[i] = a
	}
	return kept
}

// restoreContent makes the first answer again, from its record, the request's rows and the jobs as they are stored.
func (s *Service) restoreContent(ctx context.Context, kept []Accepted, requested []store.Job) ([]Accepted, error) {
	for i := range kept {
		a := &kept[i]
		j, err := s.Store.Job(ctx, store.ParseID(a.Job.ID))
		if err != nil {
			return nil, err
		}
		if j == nil {
			return nil, problem.New(http.StatusGone, idempotency.Header, "the job %s, which this key made, has been deleted; use a new key to submit it again", a.Job.ID)
		}
		a.FileName, a.Job.FileName = requested[i].FileName, j.FileName
		a.Job.Input = wire.NotNull(j.Input)
		if a.Job.Status == wire.JobSucceeded {
			a.Job.Result = wire.NotNull(j.Result)
		}
	}
	return kept, nil
}

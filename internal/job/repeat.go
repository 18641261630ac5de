package job

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// fingerprint is what tells one submission from another under the same Idempotency-Key.
// Records of an earlier release are compared with it, so it has nothing more for a submission that was possible then.
type fingerprint struct {
	Job            wire.NewJob
	Hash, Contract string
	// Further has the hash and name of each file after the first.
	Further []string `json:",omitempty"`
}

func fingerprints(all []Submission) []fingerprint {
	prints := make([]fingerprint, len(all))
	for i, sub := range all {
		p := fingerprint{Job: sub.NewJob, Contract: sub.Contract}
		for at, file := range sub.Files {
			if at == 0 {
				p.Job.FileName = cmp.Or(sub.FileName, file.Name)
				p.Hash = file.Hash
			} else {
				p.Further = append(p.Further, file.Hash+" "+strings.ToValidUTF8(file.Name, "_"))
			}
		}
		prints[i] = p
	}
	return prints
}

// withoutContent returns an answer as its idempotency record keeps it. The record
// outlives a job that is deleted, so it must hold nothing that the customer sent.
func withoutContent(answer []Accepted) []Accepted {
	kept := make([]Accepted, len(answer))
	for i, a := range answer {
		a.FileName = ""
		a.Job = StateOf(a.Job).Job
		a.Job.FileName = ""
		kept[i] = a
	}
	return kept
}

// restoreContent makes the first answer again, from its record, the request's drafts and the jobs as they are stored.
func (s *Service) restoreContent(ctx context.Context, kept []Accepted, requested []draft) ([]Accepted, error) {
	for i := range kept {
		a := &kept[i]
		j, err := s.Store.Job(ctx, store.ParseID(a.Job.ID))
		if err != nil {
			return nil, err
		}
		if j == nil {
			return nil, problem.New(http.StatusGone, idempotency.Header, "the job %s, which this key made, has been deleted; use a new key to submit it again", a.Job.ID)
		}
		a.FileName = requested[i].row.FileName
		now := s.view(j)
		a.Job.FileName = now.FileName
		a.Job.Input = now.Input
		a.Job.Metadata = now.Metadata
		if a.Job.Status != wire.JobPending {
			a.Job.Files = now.Files
		}
		if a.Job.Status == wire.JobSucceeded {
			a.Job.Result = now.Result
			a.Job.OutputURL = now.OutputURL
			a.Job.Outputs = now.Outputs
		}
	}
	return kept, nil
}

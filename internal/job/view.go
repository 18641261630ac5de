package job

import (
	"context"
	"strconv"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/wire"
)

// view returns a job as its customer sees it, without its place in the queue.
func (s *Service) view(j *store.Job) wire.Job {
	v := wire.Job{
		ID: j.String(), Account: j.Account, Queue: j.Queue, Status: j.Status, Sequence: j.Sequence, Iteration: j.Iteration,
		Stage: j.Stage, FileName: j.FileName, Files: viewFiles(j.Inputs.List()), Priority: j.Priority,
		Input: wire.NotNull(j.Input), Metadata: wire.NotNull(j.Metadata), Result: wire.NotNull(j.Result),
		CreatedAt: j.Submitted.Wire(), RunAt: j.RunAt.Wire(), StartedAt: j.Started.Wire(), FinishedAt: j.Finished.Wire(), ExpiresAt: j.Expires.Wire(),
	}
	if j.Percent >= 0 {
		v.Percent = new(j.Percent)
	}
	if j.ErrorCode != "" {
		v.Error = &wire.JobError{Code: j.ErrorCode, Message: j.ErrorMessage}
	}
	if j.Status == wire.JobSucceeded && j.Units >= 0 {
		v.Units = new(j.Units)
	}
	if hasOutput(j) {
		base := s.Config.PublicURL + "/v1/jobs/" + v.ID
		v.OutputURL = base + "/output"
		v.Outputs = viewFiles(j.Outputs.List())
		for i := range v.Outputs {
			v.Outputs[i].URL = base + "/outputs/" + strconv.Itoa(i)
		}
	}
	return v
}

func hasOutput(j *store.Job) bool { return j.Status == wire.JobSucceeded && j.Outputs != "" }

func viewFiles(list []store.JobFile) (files []wire.File) {
	for _, f := range list {
		files = append(files, wire.File{Name: f.Name, Size: max(f.Size, 0), ContentType: mediatype.Of(f.Name, f.Type)})
	}
	return files
}

// liveView adds the job's present place in its queue and, for the operator, its logs.
func (s *Service) liveView(ctx context.Context, who account.Caller, j *store.Job) (wire.Job, error) {
	v := s.view(j)
	if who.IsAdmin() {
		v.Logs = j.Logs
	}
	if j.Status != wire.JobQueued {
		return v, nil
	}
	err := s.place(ctx, j, &v)
	return v, err
}

package job

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/mediatype"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Measuring is the background work that finds the sizes of files from format 1, so that they count in their accounts.
func (s *Service) Measuring() chore.Chore {
	return chore.Chore{Name: "measure old files", Single: true, Every: time.Minute, Step: func(ctx context.Context) (more bool, err error) {
		jobs, err := s.Store.UnmeasuredJobs(ctx, chunk)
		if len(jobs) == 0 {
			return false, err
		}
		return true, s.measureJobs(ctx, jobs)
	}}
}

// measureJobs records the size and type of each file that an earlier format stored without them.
func (s *Service) measureJobs(ctx context.Context, jobs []*store.Job) (err error) {
	var scope store.Scope
	measured := map[string]store.JobFile{}
	for _, j := range jobs {
		scope.Jobs = append(scope.Jobs, j.Seq)
		for _, f := range append(j.Inputs.List(), j.Outputs.List()...) {
			measured[f.Key], err = s.measure(ctx, f)
			if err != nil {
				return err
			}
		}
	}
	return s.Store.Write(scope, func(tx *store.Tx) error {
		for _, read := range jobs {
			j, ok := tx.Job(read.ID)
			if !ok {
				continue
			}
			j.Inputs = withMeasures(tx, j.Account, j.Inputs, measured)
			j.Outputs = withMeasures(tx, j.Account, j.Outputs, measured)
			j.Unmeasured = false
			tx.PutJob(j)
		}
		return nil
	})
}

// withMeasures completes a list, and has its account's count follow.
func withMeasures(tx *store.Tx, account string, list store.JobFiles, measured map[string]store.JobFile) store.JobFiles {
	files := list.List()
	for i, f := range files {
		if m, ok := measured[f.Key]; ok && f.Type == "" {
			tx.AddStored(account, m.Stored().Minus(f.Stored()))
			files[i].Size = m.Size
			files[i].Type = m.Type
		}
	}
	return store.JobFilesOf(files)
}

// measure takes a file that has gone for an empty one.
func (s *Service) measure(ctx context.Context, f store.JobFile) (store.JobFile, error) {
	content, err := s.open(ctx, f.Key)
	if errors.Is(err, fs.ErrNotExist) || problem.As(err) != nil {
		return store.JobFile{Key: f.Key, Type: mediatype.Detect(nil)}, nil
	}
	if err != nil {
		return f, err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, mediatype.HeadBytes))
	if err != nil {
		return f, err
	}
	f.Type = mediatype.Detect(head)
	f.Size, err = content.Seek(0, io.SeekEnd)
	return f, err
}

package job

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Measuring is the background work that finds the sizes of files from format 1, so that they count in their accounts.
func (s *Service) Measuring() chore.Chore {
	return chore.Chore{Name: "measure old files", Single: true, Every: time.Minute, Step: s.measure}
}

func (s *Service) measure(ctx context.Context) (more bool, err error) {
	jobs, err := s.Store.UnmeasuredJobs(ctx, chunk)
	if len(jobs) == 0 {
		return false, err
	}
	var scope store.Scope
	for _, j := range jobs {
		scope.Jobs = append(scope.Jobs, j.Seq)
		if j.InputSize, err = s.sizeOf(ctx, j.InputFile); err != nil {
			return false, err
		}
		if j.OutputSize, err = s.sizeOf(ctx, j.OutputFile); err != nil {
			return false, err
		}
	}
	return true, s.Store.Write(scope, func(tx *store.Tx) error {
		for _, measured := range jobs {
			j, ok := tx.Job(measured.ID)
			// One whose files have changed meanwhile is measured again.
			if ok && j.InputFile == measured.InputFile && j.OutputFile == measured.OutputFile {
				j.InputSize, j.OutputSize = measured.InputSize, measured.OutputSize
				tx.PutJob(j)
			}
		}
		return nil
	})
}

// sizeOf is 0 for no file, and for one that has gone.
func (s *Service) sizeOf(ctx context.Context, key string) (int64, error) {
	if key == "" {
		return 0, nil
	}
	file, err := s.openFile(ctx, key, "")
	if errors.Is(err, fs.ErrNotExist) || problem.As(err) != nil {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Seek(0, io.SeekEnd)
}

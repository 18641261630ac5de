package job

import (
	"cmp"
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
)

// maxUnremoved bounds the blobs that wait to be removed. The sweep of orphans gets the rest.
const maxUnremoved = 100_000

// dropFiles empties one of a job's lists, and removes the files that no other job has.
func (s *Service) dropFiles(tx *store.Tx, j *store.Job, list *store.JobFiles) {
	if *list == "" {
		return
	}
	s.removeBlobs(tx, tx.ReleaseFiles(j.Account, *list))
	*list = ""
}

func (s *Service) removeBlobs(tx *store.Tx, keys []string) {
	for _, key := range keys {
		tx.AfterCommit(func() { s.removeBlob(key) })
	}
}

func (s *Service) removeBlob(key string) {
	needed, err := s.Store.BackupNeedsFiles(context.Background())
	if needed || err != nil || s.Blobs.Delete(key) != nil {
		s.removeLater(key)
	}
}

func (s *Service) removeLater(keys ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unremoved = append(s.unremoved, keys[:min(len(keys), maxUnremoved-len(s.unremoved))]...)
}

// Erasing is the background work that removes the blobs which had to wait, for a backup or for the file store.
func (s *Service) Erasing() chore.Chore {
	return chore.Chore{Name: "remove files", Every: 10 * time.Second, Step: func(ctx context.Context) (bool, error) {
		s.mu.Lock()
		keys := s.unremoved
		s.unremoved = nil
		s.mu.Unlock()
		if len(keys) == 0 {
			return false, nil
		}
		// A backup that begins from here on has a snapshot that names none of them.
		needed, err := s.Store.BackupNeedsFiles(ctx)
		for len(keys) > 0 && !needed && err == nil {
			err = cmp.Or(ctx.Err(), s.Blobs.Delete(keys[0]))
			if err == nil {
				keys = keys[1:]
			}
		}
		if len(keys) > 0 {
			s.removeLater(keys[1:]...)
			s.removeLater(keys[0]) // last, in case the fault is this file's alone
		}
		return false, err
	}}
}

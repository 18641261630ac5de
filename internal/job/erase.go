package job

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/store"
)

// maxDoomed bounds the blobs that wait to be removed. The sweep of orphans gets the rest.
const maxDoomed = 100_000

func (s *Service) dropFile(tx *store.Tx, key string) {
	if key == "" {
		return
	}
	if tx.DeleteFile(key); !strings.HasPrefix(key, store.InlinePrefix) {
		tx.AfterCommit(func() {
			if held, err := s.Store.FilesHeld(context.Background()); held || err != nil || s.Blobs.Delete(key) != nil {
				s.doom(key)
			}
		})
	}
}

func (s *Service) doom(keys ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doomed = append(s.doomed, keys[:min(len(keys), maxDoomed-len(s.doomed))]...)
}

// Erasing is the background work that removes the blobs which had to wait, for a backup or for the file store.
func (s *Service) Erasing() chore.Chore {
	return chore.Chore{Name: "remove files", Every: 10 * time.Second, Step: func(ctx context.Context) (bool, error) {
		s.mu.Lock()
		keys := s.doomed
		s.doomed = nil
		s.mu.Unlock()
		if len(keys) == 0 {
			return false, nil
		}
		// A backup that begins from here on has a snapshot that names none of them.
		held, err := s.Store.FilesHeld(ctx)
		for len(keys) > 0 && !held && err == nil {
			if err = cmp.Or(ctx.Err(), s.Blobs.Delete(keys[0])); err == nil {
				keys = keys[1:]
			}
		}
		if len(keys) > 0 {
			s.doom(keys[1:]...)
			s.doom(keys[0]) // last, in case the fault is this file's alone
		}
		return false, err
	}}
}

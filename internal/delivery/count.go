package delivery

import "github.com/ringback-dev/ringback/internal/store"

// count hands outcomes to the statistics once they have committed.
func (s *Service) count(tx *store.Tx, tasks []*task) {
	tx.OnCommit(func() {
		s.Stats.Count(func(yield func(string, *store.Outcome) bool) {
			for _, t := range tasks {
				if !yield(t.Account, &t.outcome) {
					return
				}
			}
		})
	})
}

// countOpened adds deliveries to the backlog once they have committed.
func (s *Service) countOpened(tx *store.Tx, n int) { tx.OnCommit(func() { s.Stats.Opened(n) }) }

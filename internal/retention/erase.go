package retention

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// eraseEvery is the least time between two emptyings of the log. All writes wait for one, so deleting must not make them frequent.
const eraseEvery = 10 * time.Second

// eraseLog empties SQLite's write-ahead log after a job or an account has been deleted, since the log still has its rows.
func (s Sweeper) eraseLog() func(context.Context) (bool, error) {
	erased, _ := s.Store.Watch(store.DataErased) // for as long as the server runs
	var wanted bool
	var next store.Instant
	return func(context.Context) (bool, error) {
		select {
		case <-erased:
			wanted = true
		default:
		}
		if !wanted || s.Store.Now() < next {
			return false, nil
		}
		next = s.Store.Now().Add(eraseEvery)
		emptied, err := s.Store.EmptyLog()
		wanted = !emptied
		return false, err
	}
}

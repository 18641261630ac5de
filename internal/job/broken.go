package job

import (
	"errors"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// brokenJob is the error of a job whose event cannot be made, as when its stored callback is damaged.
type brokenJob struct {
	id    store.ID
	cause error
}

func (b *brokenJob) Error() string { return "the job " + b.id.String() + ": " + b.cause.Error() }

func (b *brokenJob) Unwrap() error { return b.cause }

// decideAround runs a write that changes many jobs. One that is broken would refuse every such
// write from then on, and so stop its whole queue. It is failed instead, and the write runs again.
func decideAround[T any](s *Service, scope store.Scope, decide func(*store.Tx) (T, error)) (T, error) {
	for {
		result, err := store.Decide(s.Store, scope, decide)
		broken, ok := errors.AsType[*brokenJob](err)
		if !ok || errors.Is(err, problem.ErrUnavailable) {
			return result, err
		}
		s.Log.Error("a job's event cannot be made, so the job is failed", "job", broken.id.String(), "error", broken.cause)
		if err := s.failBroken(broken.id); err != nil {
			return result, err
		}
	}
}

// failBroken tells the account's endpoints if it can, and else ends the job with no event.
func (s *Service) failBroken(id store.ID) error {
	const message = "the server could not process the job; its log says why"
	change := func(end func(*store.Tx, *store.Job) error) error {
		return s.Store.Write(scopeOf(id), func(tx *store.Tx) error {
			j, ok := tx.Job(id)
			if !ok || j.Status.Final() {
				return nil
			}
			j.Callback = nil
			return end(tx, &j)
		})
	}
	err := change(func(tx *store.Tx, j *store.Job) error {
		_, err := s.finish(tx, j, wire.JobFailed, wire.CodeInternal, message)
		return err
	})
	if _, ok := errors.AsType[*brokenJob](err); !ok {
		return err
	}
	return change(func(tx *store.Tx, j *store.Job) error {
		s.end(tx, j, wire.JobFailed, wire.CodeInternal, message)
		s.move(tx, j, wire.JobFailed)
		return nil
	})
}

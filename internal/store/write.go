package store

import (
	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/store/writer"
)

// decision is the work of one write.
type decision struct {
	decide func(*Tx) error
	// wider is what it turned out to need besides its scope.
	scope, wider Scope
	after        []func()
}

type write = writer.Write[decision]

// Write runs decide in the next batch and returns when that batch is on disk.
// If decide returns an error, none of its rows are written.
//
// All decisions run one after another, so decide must not block. It may run
// more than once, so its only effects go through tx.
func (s *Store) Write(scope Scope, decide func(tx *Tx) error) error {
	wr := &write{Work: decision{decide: decide, scope: scope}, Owner: scope.Owner}
	if err := s.writer.Submit(wr); err != nil {
		return err
	}
	runAll(wr.Work.after)
	return nil
}

// Decide is [Store.Write] for a decision with a result.
func Decide[T any](s *Store, scope Scope, decide func(tx *Tx) (T, error)) (result T, err error) {
	err = s.Write(scope, func(tx *Tx) (err error) {
		result, err = decide(tx)
		return err
	})
	return result, err
}

// runAll overlaps the waits of work such as removing a chunk's files from S3.
func runAll(all []func()) {
	if len(all) == 0 {
		return
	}
	var g errgroup.Group
	g.SetLimit(16)
	for _, f := range all {
		g.Go(func() error {
			f()
			return nil
		})
	}
	_ = g.Wait() // none fails
}

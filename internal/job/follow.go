package job

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// State is a job without its content, which is its files, input, metadata, result and logs. It is all that a wait or a stream needs to keep.
type State struct {
	Job          wire.Job
	ContentBytes int
}

// fileBytes is about what one file adds to the JSON of a job.
const fileBytes = 200

// StateOf drops a job's content.
func StateOf(j wire.Job) State {
	size := len(j.Input) + len(j.Metadata) + len(j.Result) + len(j.Logs) + fileBytes*(len(j.Files)+len(j.Outputs))
	j.Files = nil
	j.Input = nil
	j.Metadata = nil
	j.Result = nil
	j.Outputs = nil
	j.OutputURL = ""
	j.Logs = ""
	return State{Job: j, ContentBytes: size}
}

func (s *Service) findState(ctx context.Context, who account.Caller, id string) (*store.JobState, error) {
	if err := MayHaveJobs(who); err != nil {
		return nil, err
	}
	j, err := s.Store.JobState(ctx, store.ParseID(id))
	if j == nil || !reaches(who, j.Account, j.Token) {
		return nil, cmp.Or(err, problem.NotFound("job", id))
	}
	return j, nil
}

// Await waits up to wait for a job to finish, and returns the size that its content then has.
func (s *Service) Await(ctx context.Context, who account.Caller, id string, wait time.Duration) (contentBytes int, err error) {
	err = s.Store.Await(ctx, store.JobChanged(store.ParseID(id).Seq), wait, func() (bool, error) {
		j, err := s.findState(ctx, who, id)
		if err != nil {
			return false, err
		}
		contentBytes = j.ContentBytes
		return j.Status.Final(), nil
	})
	return contentBytes, err
}

// Follow calls show with a job's state now, at each change and every second, since its
// place in the queue changes unannounced. It ends after the final status.
func (s *Service) Follow(ctx context.Context, who account.Caller, id string, show func(State) error) error {
	changed, stop := s.Store.Watch(store.JobChanged(store.ParseID(id).Seq))
	defer stop()
	// Streams that began together would otherwise all read at the same moment of each second.
	ticker := time.NewTicker(1 + rand.N(time.Second))
	defer ticker.Stop()
	for {
		j, err := s.findState(ctx, who, id)
		if err != nil {
			return err
		}
		view, err := s.liveView(ctx, who, &j.Job)
		if err != nil {
			return err
		}
		err = show(State{Job: view, ContentBytes: j.ContentBytes})
		if err != nil || j.Status.Final() {
			return err
		}
		select {
		case <-changed:
		case <-ticker.C:
			ticker.Reset(time.Second)
		case <-ctx.Done():
			return nil
		case <-s.Store.WaitsEnded():
			return nil
		}
	}
}

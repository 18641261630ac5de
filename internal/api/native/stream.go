package native

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/wire"
)

// keepAliveEvery counts calls of Follow, which come once a second, between comments on a quiet stream.
const keepAliveEvery = 15

// jobStream is one client's stream of a job. Between messages it keeps only the job's state.
type jobStream struct {
	*call
	jobs *job.Service
	// shown is the job of the last message, without its content, or nil before the first.
	shown *wire.Job
	quiet int
}

func (a *api) stream(c *call) error {
	if err := c.BeginWait(); err != nil {
		return err
	}
	s := jobStream{call: c, jobs: a.Jobs}
	err := a.Jobs.Follow(c.Context(), c.Who, c.ID(), func(state job.State) error {
		if _, err := a.Accounts.Authenticate(c.Context(), c.Token()); err != nil {
			return err // a stream ends with its key
		}
		if reflect.DeepEqual(s.shown, &state.Job) {
			return s.keepAlive()
		}
		return s.sendJob(state.ContentBytes)
	})
	if s.shown != nil {
		return nil // the stream has begun, and can only end
	}
	return err
}

func (s *jobStream) keepAlive() error {
	s.quiet++
	if s.quiet < keepAliveEvery {
		return nil
	}
	return s.send([]byte(":\n\n"))
}

func (s *jobStream) sendJob(contentBytes int) error {
	defer s.ReleaseMemory()
	j, err := s.ReadJob(s.jobs, s.ID(), contentBytes)
	if err != nil {
		return err
	}
	data, err := json.Marshal(j, wire.Options)
	if err != nil {
		return err
	}
	message := slices.Concat([]byte("event: job\ndata: "), data, []byte("\n\n"))
	if err := s.KeepAnswer(len(message)); err != nil {
		return err
	}
	if s.shown == nil {
		s.W.Header().Set("Content-Type", "text/event-stream")
		s.W.Header().Set("Cache-Control", "no-store")
		s.W.Header().Set("X-Accel-Buffering", "no")
	}
	s.shown = new(job.StateOf(j).Job)
	return s.send(message)
}

func (s *jobStream) send(message []byte) error {
	s.quiet = 0
	if _, err := s.W.Write(message); err != nil {
		return err
	}
	return http.NewResponseController(s.W).Flush()
}

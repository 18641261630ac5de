package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Topic is something that a long poll or a background loop waits for.
type Topic struct {
	Kind string `json:"k"`
	Name string `json:"n,omitempty"`
	Seq  int64  `json:"s,omitzero"`
}

// JobChanged is signalled at each change of a job.
func JobChanged(seq int64) Topic { return Topic{Kind: "job", Seq: seq} }

// QueueFilled is signalled when a job of a queue may have become claimable.
func QueueFilled(name string) Topic { return Topic{Kind: "queue", Name: name} }

// EventAdded is signalled at each new event of an account.
func EventAdded(account string) Topic { return Topic{Kind: "feed", Name: account} }

// AccountDeleted is signalled when the last row of an account has gone.
func AccountDeleted(id string) Topic { return Topic{Kind: "deleted", Name: id} }

// The topics of the background loops.
var (
	FetchWanted     = Topic{Kind: "fetch"}
	QuotaChanged    = Topic{Kind: "quota"}
	ReplayStarted   = Topic{Kind: "replay"}
	NodesChanged    = Topic{Kind: "nodes"}
	DataErased      = Topic{Kind: "erased"}
	AccountDeleting = Topic{Kind: "delete"}
)

type watchers struct {
	mu      sync.Mutex
	byTopic map[Topic]map[chan struct{}]struct{}
}

// Watch returns a channel that holds a value whenever the topic has been
// signalled since it was last read. Watch before reading, so as to miss nothing.
func (s *Store) Watch(t Topic) (signalled <-chan struct{}, stop func()) {
	w, ch := &s.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[Topic]map[chan struct{}]struct{}{}
	}
	if w.byTopic[t] == nil {
		w.byTopic[t] = map[chan struct{}]struct{}{}
	}
	w.byTopic[t][ch] = struct{}{}
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byTopic[t], ch); len(w.byTopic[t]) == 0 {
			delete(w.byTopic, t)
		}
	}
}

// Signal wakes a topic's watchers on this node, apart from any write.
func (s *Store) Signal(t Topic) { s.watchers.signal([]Topic{t}) }

// SignalAll wakes this node's watchers of every topic.
func (s *Store) SignalAll() {
	s.watchers.mu.Lock()
	topics := slices.Collect(maps.Keys(s.watchers.byTopic))
	s.watchers.mu.Unlock()
	s.watchers.signal(topics)
}

func (w *watchers) signal(topics []Topic) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range topics {
		for ch := range w.byTopic[t] {
			nudge(ch)
		}
	}
}

// Await calls check now and after each signal of the topic, until it is done
// or fails, wait has passed, ctx has ended or [Store.EndWaits] has been called.
// Only check's error is returned: a long poll that ends early is not a failure.
func (s *Store) Await(ctx context.Context, t Topic, wait time.Duration, check func() (done bool, err error)) error {
	if wait <= 0 {
		_, err := check()
		return err
	}
	signalled, stop := s.Watch(t)
	defer stop()
	for timeout := time.After(wait); ; {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-signalled:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		case <-s.waitsEnded:
			return nil
		}
	}
}

// EndWaits ends every long poll, present and future, so that a server can stop.
func (s *Store) EndWaits() { close(s.waitsEnded) }

// WaitsEnded is closed by [Store.EndWaits].
func (s *Store) WaitsEnded() <-chan struct{} { return s.waitsEnded }

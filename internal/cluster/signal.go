package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/support/wait"
)

// Topic is something that a long poll or a background loop waits for.
type Topic struct {
	Kind string `json:"k"`
	Name string `json:"n,omitempty"`
	Seq  int64  `json:"s,omitzero"`
}

type watchers struct {
	mu      sync.Mutex
	byTopic map[Topic]map[chan struct{}]struct{}
}

// Watch returns a channel that has a value whenever the topic has been
// signalled since it was last read. Watch before reading, so as to miss nothing.
func (v *View) Watch(t Topic) (signalled <-chan struct{}, stop func()) {
	w := &v.watchers
	ch := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic[t] == nil {
		w.byTopic[t] = map[chan struct{}]struct{}{}
	}
	w.byTopic[t][ch] = struct{}{}
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.byTopic[t], ch)
		if len(w.byTopic[t]) == 0 {
			delete(w.byTopic, t)
		}
	}
}

// Signal wakes some topics' watchers on this node.
func (v *View) Signal(topics ...Topic) {
	v.watchers.mu.Lock()
	defer v.watchers.mu.Unlock()
	for _, t := range topics {
		for ch := range v.watchers.byTopic[t] {
			wait.Wake(ch)
		}
	}
}

// SignalAll wakes this node's watchers of every topic.
func (v *View) SignalAll() {
	v.watchers.mu.Lock()
	topics := slices.Collect(maps.Keys(v.watchers.byTopic))
	v.watchers.mu.Unlock()
	v.Signal(topics...)
}

// Await calls check now and after each signal of the topic, until it is done
// or fails, limit has passed, ctx has ended or [View.EndWaits] has been called.
// Only check's error is returned: a long poll that ends early is not a failure.
func (v *View) Await(ctx context.Context, t Topic, limit time.Duration, check func() (done bool, err error)) error {
	if limit <= 0 {
		_, err := check()
		return err
	}
	signalled, stop := v.Watch(t)
	defer stop()
	timeout := time.After(limit)
	for {
		done, err := check()
		if done || err != nil {
			return err
		}
		select {
		case <-signalled:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		case <-v.waitsEnded:
			return nil
		}
	}
}

// EndWaits ends every long poll, present and future, so that a server can stop.
func (v *View) EndWaits() { close(v.waitsEnded) }

// WaitsEnded is closed by [View.EndWaits].
func (v *View) WaitsEnded() <-chan struct{} { return v.waitsEnded }

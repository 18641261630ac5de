package store

import (
	"maps"
	"sync"
)

// idleWorkers counts each queue's claims that wait for a job: this node's now, and the others' as of the last heartbeat.
type idleWorkers struct {
	mu              sync.Mutex
	here, elsewhere map[string]int64
}

// Idling counts a claim as waiting, until done is called.
func (s *Store) Idling(queue string) (done func()) {
	s.idle.add(queue, 1)
	return func() { s.idle.add(queue, -1) }
}

// Idle returns the claims that wait for a job of a queue, on all nodes.
func (s *Store) Idle(queue string) int64 {
	s.idle.mu.Lock()
	defer s.idle.mu.Unlock()
	return s.idle.here[queue] + s.idle.elsewhere[queue]
}

func (w *idleWorkers) add(queue string, n int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.here[queue] += n; w.here[queue] == 0 {
		delete(w.here, queue)
	}
}

func (w *idleWorkers) own() map[string]int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.here)
}

func (w *idleWorkers) setElsewhere(nodes []map[string]int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.elsewhere = map[string]int64{}
	for _, node := range nodes {
		for queue, n := range node {
			w.elsewhere[queue] += n
		}
	}
}

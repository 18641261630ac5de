package cluster

import (
	"maps"
	"sync"
)

// IdleWorkers counts, by queue, the claims that wait for a job.
type IdleWorkers map[string]int64

// idleWorkers has this node's as they are now, and the others' as of the last heartbeat.
type idleWorkers struct {
	mu              sync.Mutex
	here, elsewhere IdleWorkers
}

// Idling counts a claim as waiting, until done is called.
func (v *View) Idling(queue string) (done func()) {
	v.idle.add(queue, 1)
	return func() { v.idle.add(queue, -1) }
}

// Idle returns the claims that wait for a job of a queue, on all nodes.
func (v *View) Idle(queue string) int64 {
	v.idle.mu.Lock()
	defer v.idle.mu.Unlock()
	return v.idle.here[queue] + v.idle.elsewhere[queue]
}

func (w *idleWorkers) add(queue string, n int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.here[queue] += n
	if w.here[queue] == 0 {
		delete(w.here, queue)
	}
}

// IdleHere returns this node's, for its heartbeat.
func (v *View) IdleHere() IdleWorkers {
	v.idle.mu.Lock()
	defer v.idle.mu.Unlock()
	return maps.Clone(v.idle.here)
}

// SetIdleElsewhere records those of the other nodes.
func (v *View) SetIdleElsewhere(nodes []IdleWorkers) {
	sum := IdleWorkers{}
	for _, node := range nodes {
		for queue, n := range node {
			sum[queue] += n
		}
	}
	v.idle.mu.Lock()
	defer v.idle.mu.Unlock()
	v.idle.elsewhere = sum
}

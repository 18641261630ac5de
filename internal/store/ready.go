package store

import (
	"context"
	"slices"
	"sync"
)

// ReadyLines are the lines of one queue that can start a job now, in no order. They are kept in
// memory, since a position depends on them all, and are brought up to date by reading those that have changed.
type ReadyLines struct {
	// Turns[i] is that of Accounts[i].
	Accounts []string
	Turns    []Turn

	index map[string]int
	// version is one of the queue's. All changes up to it have been taken in.
	version int64
}

func newReadyLines() *ReadyLines { return &ReadyLines{index: map[string]int{}} }

// Of returns an account's turn, which is zero if its line is not ready.
func (r *ReadyLines) Of(account string) Turn {
	i, ok := r.index[account]
	if !ok {
		return Turn{}
	}
	return r.Turns[i]
}

func (r *ReadyLines) set(account string, t Turn) {
	i, present := r.index[account]
	switch {
	case present && t.Ready():
		r.Turns[i] = t
	case t.Ready():
		r.index[account] = len(r.Turns)
		r.Accounts = append(r.Accounts, account)
		r.Turns = append(r.Turns, t)
	case present:
		last := len(r.Turns) - 1
		r.Accounts[i] = r.Accounts[last]
		r.Turns[i] = r.Turns[last]
		r.index[r.Accounts[i]] = i
		r.Accounts = r.Accounts[:last]
		r.Turns = r.Turns[:last]
		delete(r.index, account)
	}
}

// update takes in the lines that were read after the queue had a version.
func (r *ReadyLines) update(version int64, changed []*Line) {
	if version <= r.version {
		return
	}
	r.version = version
	for _, l := range changed {
		r.set(l.Account, l.Turn)
	}
}

func (r Reader) linesAfter(ctx context.Context, queue string, version int64) ([]*Line, error) {
	return lines.all(ctx, r.hot(), r.indexedBy("lines_by_version")+"WHERE queue = $1 AND version > $2 ORDER BY version", queue, version)
}

// readyDrafts is the writer's copy of each queue's ready lines. It has the batch's changes, and can take them back.
type readyDrafts struct {
	byQueue map[string]*ReadyLines
	undo    []readyChange
	// accepted counts the changes of the writes that have been accepted.
	accepted int
}

// readyChange has what a line and its queue's version were before.
type readyChange struct {
	lines   *ReadyLines
	account string
	turn    Turn
	version int64
}

// ReadyLines returns a queue's, with all changes so far. The caller does not change them.
func (tx *Tx) ReadyLines(queue string) *ReadyLines {
	q, _ := tx.Queue(queue)
	ready := tx.ready.byQueue[queue]
	if ready == nil || ready.version > q.Version {
		ready = newReadyLines()
		tx.ready.byQueue[queue] = ready
	}
	// The batch changes no line before it has been here, so this reads only what other batches have committed.
	if ready.version < q.Version {
		changed, err := tx.unflushed().linesAfter(context.Background(), queue, ready.version)
		tx.fail(err)
		if err == nil {
			ready.update(q.Version, changed)
		}
	}
	return ready
}

func (d *readyDrafts) set(ready *ReadyLines, l *Line) {
	d.undo = append(d.undo, readyChange{ready, l.Account, ready.Of(l.Account), ready.version})
	ready.set(l.Account, l.Turn)
	ready.version = l.Version
}

func (d *readyDrafts) settle(accepted bool) {
	if !accepted {
		for _, c := range slices.Backward(d.undo[d.accepted:]) {
			c.lines.set(c.account, c.turn)
			c.lines.version = c.version
		}
		d.undo = d.undo[:d.accepted]
	}
	d.accepted = len(d.undo)
}

func (d *readyDrafts) reset(committed bool) {
	d.accepted = 0
	d.settle(committed)
	d.undo = d.undo[:0]
	d.accepted = 0
}

// readyCache is the readers' copy of each queue's ready lines, as committed.
type readyCache struct {
	mu      sync.RWMutex
	byQueue map[string]*ReadyLines
}

// WithReadyLines calls use with a queue's ready lines, which are no older than its row. use must be quick, and keep nothing.
func (s *Store) WithReadyLines(ctx context.Context, q *Queue, use func(*ReadyLines)) error {
	c := &s.ready
	c.mu.Lock()
	ready := c.byQueue[q.Name]
	if ready == nil {
		ready = newReadyLines()
		c.byQueue[q.Name] = ready
	}
	known := ready.version
	c.mu.Unlock()
	if known < q.Version {
		changed, err := s.linesAfter(ctx, q.Name, known)
		if err != nil {
			return err
		}
		c.mu.Lock()
		ready.update(q.Version, changed)
		c.mu.Unlock()
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	use(ready)
	return nil
}

package store

import (
	"context"
	"time"
)

// Queue is a row of queues.
type Queue struct {
	Name             string
	LastTicket       int64
	Waiting, Running int64
	AverageRun       time.Duration
}

var queues = define("queues", 1, table[string, Queue]{
	keyOf:   func(q *Queue) string { return q.Name },
	lockKey: func(name string) Scope { return Scope{Queues: []string{name}} },
	columns: func(q *Queue) []column {
		return []column{{"name", &q.Name}, {"last_ticket", &q.LastTicket}, {"waiting", &q.Waiting}, {"running", &q.Running}, {"average_run", &q.AverageRun}}
	},
})

// Queue returns a queue.
func (tx *Tx) Queue(name string) (Queue, bool) { return tx.queues.get(name) }

// PutQueue adds or replaces a queue.
func (tx *Tx) PutQueue(q Queue) { tx.queues.put(q) }

// Queue returns a queue.
func (r Reader) Queue(ctx context.Context, name string) (*Queue, error) {
	return queues.get(ctx, r, name)
}

// Queues returns all queues by name.
func (r Reader) Queues(ctx context.Context) ([]*Queue, error) {
	return queues.all(ctx, r, "ORDER BY name")
}

// Waiting jobs are counted per block of tickets, in two sizes, so that a
// position is the sum of some dozens of rows however long the queue is.
const (
	smallBlock = 64
	largeBlock = 64 * smallBlock
)

type lineMove struct {
	queue         string
	ticket, delta int64
}

// MoveLine records that a ticket has joined its queue's line (+1) or left it (-1).
func (tx *Tx) MoveLine(queue string, ticket, delta int64) {
	tx.lineMoves.add(lineMove{queue, ticket, delta})
	if delta > 0 && ticket <= tx.lines[queue].last {
		delete(tx.lines, queue) // a job that runs again has come back ahead of them
	}
}

func countLineMoves(c *connection, moves []lineMove) error {
	type block struct {
		queue       string
		size, index int64
	}
	deltas := map[block]int64{}
	for _, m := range moves {
		deltas[block{m.queue, smallBlock, m.ticket / smallBlock}] += m.delta
		deltas[block{m.queue, largeBlock, m.ticket / largeBlock}] += m.delta
	}
	for b, delta := range deltas {
		if delta == 0 {
			continue
		}
		err := c.exec(`INSERT INTO ringback.queue_blocks (queue, size, block, waiting) VALUES ($1, $2, $3, $4)
			ON CONFLICT (queue, size, block) DO UPDATE SET waiting = queue_blocks.waiting + excluded.waiting`, b.queue, b.size, b.index, delta)
		if err == nil && delta < 0 {
			err = c.exec("DELETE FROM ringback.queue_blocks WHERE queue = $1 AND size = $2 AND block = $3 AND waiting = 0", b.queue, b.size, b.index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Place returns a queue and how many of its waiting jobs are ahead of a ticket, as of one moment.
func (r Reader) Place(ctx context.Context, queue string, ticket int64) (q Queue, ahead int64, err error) {
	fields := func(q *Queue) []any { return []any{&q.Waiting, &q.Running, &q.AverageRun, &ahead} }
	small, large := ticket/smallBlock, ticket/largeBlock
	p, err := scan(ctx, r, fields, nil, 1, `SELECT waiting, running, average_run,
		  (SELECT coalesce(sum(waiting), 0) FROM ringback.queue_blocks WHERE queue = $1 AND size = $2 AND block < $3)
		+ (SELECT coalesce(sum(waiting), 0) FROM ringback.queue_blocks WHERE queue = $1 AND size = $4 AND block >= $5 AND block < $6)
		+ (SELECT count(*) FROM ringback.jobs`+r.indexedBy("jobs_in_line")+`WHERE status = 'queued' AND queue = $1 AND ticket >= $7 AND ticket < $8)
		FROM ringback.queues WHERE name = $1`, queue, largeBlock, large, smallBlock, large*largeBlock/smallBlock, small, small*smallBlock, ticket)
	if len(p.Rows) > 0 {
		q = *p.Rows[0]
	}
	q.Name = queue
	return q, ahead, err
}

// SignalQueues wakes the waiting claims of every queue that has jobs in line.
func (tx *Tx) SignalQueues() {
	clear(tx.lines) // they passed over accounts that may run again now
	// A queue that the write itself fills is signalled for that.
	names, err := values[string](context.Background(), tx.Earlier, "SELECT name FROM ringback.queues WHERE waiting > 0")
	tx.fail(err)
	for _, name := range names {
		tx.Signal(QueueFilled(name))
	}
}

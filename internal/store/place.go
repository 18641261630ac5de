package store

import (
	"context"
)

// A line's jobs are counted per block of tickets, in two sizes, so that a
// job's place is the sum of some hundreds of rows at most, however long the line is.
const (
	smallBlock = 64
	largeBlock = 64 * smallBlock
	// wholePriority is the size of the block that has all jobs of a priority other than 0.
	wholePriority = 0
)

type lineMove struct {
	LineKey
	priority, ticket, delta int64
}

// MoveInLine records that a job has joined its line (+1) or left it (-1), after [Tx.PutLine].
func (tx *Tx) MoveInLine(j *Job, delta int64) {
	key := j.Line()
	tx.lineMoves.add(lineMove{key, j.Priority, j.Ticket, delta})
	l := tx.Line(key)
	isLast := j.Priority == 0 && l.Lowered == 0 && j.Ticket == l.LastTicket
	if delta > 0 && !isLast {
		delete(tx.heads, key)
	}
}

type block struct {
	LineKey
	size, priority, index int64
}

func countLineMoves(c *connection, moves []lineMove) error {
	deltas := map[block]int64{}
	for _, m := range moves {
		deltas[block{m.LineKey, smallBlock, m.priority, m.ticket / smallBlock}] += m.delta
		deltas[block{m.LineKey, largeBlock, m.priority, m.ticket / largeBlock}] += m.delta
		if m.priority != 0 {
			deltas[block{m.LineKey, wholePriority, m.priority, 0}] += m.delta
		}
	}
	for b, delta := range deltas {
		if delta == 0 {
			continue
		}
		err := c.exec(`INSERT INTO ringback.line_blocks (queue, account, size, priority, block, waiting) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (queue, account, size, priority, block) DO UPDATE SET waiting = line_blocks.waiting + excluded.waiting`,
			b.Queue, b.Account, b.size, b.priority, b.index, delta)
		if err == nil && delta < 0 {
			err = c.exec("DELETE FROM ringback.line_blocks WHERE queue = $1 AND account = $2 AND size = $3 AND priority = $4 AND block = $5 AND waiting = 0",
				b.Queue, b.Account, b.size, b.priority, b.index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const sumOfBlocks = "SELECT CAST(coalesce(sum(waiting), 0) AS bigint) FROM ringback.line_blocks WHERE queue = $1 AND account = $2"

// Place is where a queued job stands, as of one moment.
type Place struct {
	Queue Queue
	Line  Turn
	// Ahead counts the jobs before it in its own line.
	Ahead int64
	// MaxRunning is its account's.
	MaxRunning int64
}

var placeColumns = "SELECT " + queues.columnsOf("q") + ", l.turn, l.taken, l.weight, l.room, l.waiting, a.max_running, "

// Place returns that of a queued job, or nil if its account has never had a job in the queue.
func (r Reader) Place(ctx context.Context, j *Job) (*Place, error) {
	// Priority 0 has no block of its own, so those above a lower one are all but the rest.
	higher := "(" + sumOfBlocks + " AND size = 0 AND priority > $3)"
	if j.Priority < 0 {
		higher = "l.waiting - (" + sumOfBlocks + " AND size = 0 AND priority <= $3)"
	}
	query := placeColumns + higher + `
		+ (` + sumOfBlocks + ` AND size = 4096 AND priority = $3 AND block < $4)
		+ (` + sumOfBlocks + ` AND size = 64 AND priority = $3 AND block >= $5 AND block < $6)
		+ (SELECT count(*) FROM ` + r.inLine() + ` AND priority = $3 AND ticket >= $7 AND ticket < $8)
		FROM ringback.queues q, ringback.lines l, ringback.accounts a WHERE q.name = $1 AND a.id = $2 AND l.queue = $1 AND l.account = $2`
	fields := func(p *Place) []any {
		return append(queues.fields(&p.Queue), &p.Line.Number, &p.Line.Taken, &p.Line.Weight, &p.Line.Room, &p.Line.Waiting, &p.MaxRunning, &p.Ahead)
	}
	small := j.Ticket / smallBlock
	large := j.Ticket / largeBlock
	return first(ctx, r, fields, query, j.StepQueue, j.Account, j.Priority, large, large*largeBlock/smallBlock, small, small*smallBlock, j.Ticket)
}

// PlaceOfNew is [Reader.Place] for the job that has just been given its line's last ticket.
func (tx *Tx) PlaceOfNew(j *Job) Place {
	key := j.Line()
	q, _ := tx.Queue(key.Queue)
	l := tx.Line(key)
	a, _ := tx.Account(key.Account)
	p := Place{Queue: q, Line: l.Turn, MaxRunning: a.MaxRunning}
	switch {
	case j.Priority == 0:
		p.Ahead = l.Waiting - l.Lowered - 1
	case j.Priority > 0:
		p.Ahead = tx.countPriorities(key, j.Priority, MaxPriority) - 1
	default:
		p.Ahead = l.Waiting - tx.countPriorities(key, -MaxPriority, j.Priority-1) - 1
	}
	return p
}

// MaxPriority bounds a priority on both sides of 0, and so the rows that count a line.
const MaxPriority = 1000

// countPriorities counts a line's jobs in a range of priorities that does not include 0.
func (tx *Tx) countPriorities(key LineKey, from, to int64) int64 {
	n, err := value[int64](context.Background(), tx.unflushed(), sumOfBlocks+" AND size = 0 AND priority BETWEEN $3 AND $4", key.Queue, key.Account, from, to)
	tx.fail(err)
	for _, m := range tx.lineMoves.items {
		if m.LineKey == key && m.priority >= from && m.priority <= to {
			n += m.delta
		}
	}
	return n
}

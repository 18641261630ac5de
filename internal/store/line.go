package store

import (
	"context"
	"slices"
)

// Line is a row of lines: one account's waiting jobs in one queue, without those that are delayed.
// It is never deleted, since other nodes learn of a change by reading the row.
type Line struct {
	Account, Queue string
	// Version is the queue's, as of the line's last change.
	Version int64
	Turn
	// Lowered counts the waiting jobs whose priority is below 0.
	Lowered    int64
	LastTicket int64
}

// Turn is all that it takes to tell when a line's jobs start.
type Turn struct {
	// Number is the line's place among its queue's. The lowest goes next.
	Number int64
	// Taken counts the jobs that it has started in this turn, of the Weight that it may.
	Taken, Weight int64
	// Room is how many more jobs its account may run, or [Unlimited].
	Room    int64
	Waiting int64
}

// Ready reports whether the line can start a job now.
func (t Turn) Ready() bool { return t.Waiting > 0 && t.Room != 0 }

// LineKey names a line.
type LineKey struct{ Account, Queue string }

func (k LineKey) pair() pair { return pair{k.Account, k.Queue} }

var lines = define("lines", 2, table[pair, Line]{
	keyOf:   func(l *Line) pair { return pair{l.Account, l.Queue} },
	lockKey: func(key pair) Scope { return Scope{Queues: []string{key[1]}} },
	columns: func(l *Line) []column {
		return []column{
			{"account", &l.Account}, {"queue", &l.Queue}, {"version", &l.Version}, {"turn", &l.Number}, {"taken", &l.Taken},
			{"weight", &l.Weight}, {"room", &l.Room}, {"waiting", &l.Waiting}, {"lowered", &l.Lowered}, {"last_ticket", &l.LastTicket},
		}
	},
})

// Line returns a line, which starts empty.
func (tx *Tx) Line(key LineKey) Line {
	l, _ := tx.lines.get(key.pair())
	l.Account = key.Account
	l.Queue = key.Queue
	return l
}

// PutLine replaces a line, with its account's present weight and room. Its queue must exist.
func (tx *Tx) PutLine(l Line) {
	a, _ := tx.Account(l.Account)
	l.Weight = max(a.Weight, 1)
	l.Taken = min(l.Taken, l.Weight-1)
	l.Room = a.Room()
	ready := tx.ReadyLines(l.Queue)
	q, _ := tx.Queue(l.Queue)
	q.Version++
	tx.queues.put(q)
	l.Version = q.Version
	tx.lines.put(l)
	tx.ready.set(ready, &l)
	if !slices.Contains(tx.changedLines[l.Account], l.Queue) {
		tx.changedLines[l.Account] = append(tx.changedLines[l.Account], l.Queue)
	}
}

// refreshLines copies an account's weight and room to those of its lines that have jobs.
func (tx *Tx) refreshLines(account string) {
	stored, ok := tx.storedLines[account]
	if !ok {
		// What the batch has yet to flush is in changedLines.
		var err error
		stored, err = values[string](context.Background(), tx.unflushed(), "SELECT queue FROM ringback.lines WHERE account = $1 AND waiting > 0", account)
		tx.fail(err)
		tx.storedLines[account] = stored
	}
	queues := slices.Concat(stored, tx.changedLines[account])
	slices.Sort(queues)
	for _, queue := range slices.Compact(queues) {
		l := tx.Line(LineKey{account, queue})
		if l.Waiting == 0 {
			continue
		}
		tx.PutLine(l)
		if !l.Ready() {
			tx.Signal(QueueFilled(queue))
		}
	}
}

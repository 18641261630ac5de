package store

import "context"

// Worker is a row of workers: a process that has lately claimed from a queue.
type Worker struct {
	Name, Queue string
	Since, Seen Instant
	Claimed     int64
}

var workers = define("workers", 2, table[struct{}, Worker]{
	columns: func(w *Worker) []column {
		return []column{{"name", &w.Name}, {"queue", &w.Queue}, {"since", &w.Since}, {"seen", &w.Seen}, {"claimed", &w.Claimed}}
	},
})

// SeeWorker notes a sign of life, and adds to the worker's claims. With no queue, it counts for all that the worker has.
func (tx *Tx) SeeWorker(w Worker) {
	if w.Queue == "" {
		tx.exec("UPDATE ringback.workers SET seen = $1 WHERE name = $2", w.Seen, w.Name)
		return
	}
	tx.exec(`INSERT INTO ringback.workers (name, queue, since, seen, claimed) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (name, queue) DO UPDATE SET seen = excluded.seen, claimed = workers.claimed + excluded.claimed`, workers.fields(&w)...)
}

// DeleteWorkers removes those that were last seen before a time.
func (tx *Tx) DeleteWorkers(before Instant) {
	tx.exec("DELETE FROM ringback.workers WHERE seen < $1", before)
}

// Workers returns those that have been seen since a time, by queue and name.
func (r Reader) Workers(ctx context.Context, since Instant) ([]*Worker, error) {
	return workers.all(ctx, r, "WHERE seen >= $1 ORDER BY queue, name", since)
}

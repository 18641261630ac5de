package store

import (
	"cmp"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/wire"
)

// head is the first jobs of a line, as read earlier in the batch. Some may have left it since.
type head struct {
	seqs []int64
	// sizes are those of their content, if they are to be loaded ahead.
	sizes []int
	// next is the index of the first that may still be in line.
	next int
}

// Claims returns how many jobs the writes of this batch may claim between them.
func (tx *Tx) Claims() int { return tx.claims }

// HasHead reports whether the batch has read the first jobs of a line.
func (tx *Tx) HasHead(key LineKey) bool { return tx.heads[key] != nil }

// ReadHeads reads so many of the first jobs of some accounts' lines in a queue.
// On PostgreSQL it locks the accounts and loads all that a claim needs, in three exchanges for all.
func (tx *Tx) ReadHeads(queue string, accounts []string, jobs int) {
	tx.flush()
	wanted := Scope{Accounts: accounts}
	// The queue's lock keeps the lines as they are, so the decision need not run again.
	tx.tryLock(wanted)
	for _, account := range accounts {
		key := LineKey{account, queue}
		h := new(head)
		tx.heads[key] = h
		tx.queue(tx.headRequest(key, jobs, h))
		wanted.Lines = append(wanted.Lines, key)
	}
	tx.sync()
	if !tx.postgres {
		return // SQLite loads each row when its turn comes, and often has it already
	}
	room := maxPageBytes
	for _, key := range wanted.Lines {
		h := tx.heads[key]
		for i := 0; i < len(h.seqs) && room > 0; i++ {
			wanted.Jobs = append(wanted.Jobs, h.seqs[i])
			room -= h.sizes[i]
		}
	}
	tx.load(wanted)
}

func (d dialect) inLine() string {
	return "ringback.jobs" + d.indexedBy("jobs_in_line") + "WHERE status = 'queued' AND run_at = 0 AND step_queue = $1 AND account = $2"
}

func (d dialect) headRequest(key LineKey, limit int, h *head) driver.Request {
	size := "0"
	if d.postgres {
		size = jobs.scale.sql
	}
	read := func(rows driver.Rows) error {
		for rows.Next() {
			var seq int64
			var size int
			if err := rows.Scan(&seq, &size); err != nil {
				return err
			}
			h.seqs = append(h.seqs, seq)
			h.sizes = append(h.sizes, size)
		}
		return nil
	}
	query := "SELECT seq, " + size + " FROM " + d.inLine() + " ORDER BY priority DESC, ticket LIMIT $3"
	return driver.Request{Query: query, Args: []any{key.Queue, key.Account, limit}, Read: read}
}

// FirstInLine returns the first job of a line. It does not see one that the present write has added.
func (tx *Tx) FirstInLine(key LineKey) (Job, bool) {
	h := cmp.Or(tx.heads[key], new(head))
	for {
		if j := tx.firstOf(h, key); j != nil {
			return *j, true
		}
		// The database still has those in line that the present write has taken.
		limit := 2*len(h.seqs) + 1
		tx.ReadHeads(key.Queue, []string{key.Account}, limit)
		h = tx.heads[key]
		if len(h.seqs) < limit && tx.firstOf(h, key) == nil {
			return Job{}, false
		}
	}
}

func (tx *Tx) firstOf(h *head, key LineKey) *Job {
	for ; h.next < len(h.seqs); h.next++ {
		j := tx.jobs.peek(h.seqs[h.next])
		if j != nil && j.Status == wire.JobQueued && j.RunAt == 0 && j.StepQueue == key.Queue {
			return j
		}
	}
	return nil
}

package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/wire"
)

// lineAhead is how far a batch looks past what one claim asks for, so that its claims share a query.
const lineAhead = 16

// line is the head of a queue, as read earlier in the batch.
type line struct {
	seqs []int64
	// last is the ticket of the last of them.
	last int64
}

// NextInLine returns a queue's first waiting jobs, as many as their accounts may run, and fewer if they are large.
func (tx *Tx) NextInLine(ctx context.Context, queue string, limit int) (next []Job, err error) {
	head, fits := tx.lines[queue], jobs.scale.upTo(maxPageBytes)
	starting, capped := map[string]int64{}, []string{}
	for i := 0; len(next) < limit; i++ {
		if i == len(head.seqs) {
			if err = tx.extend(ctx, &head, queue, capped, limit-len(next)+lineAhead); err != nil || i == len(head.seqs) {
				break
			}
		}
		j := tx.jobs.peek(head.seqs[i])
		if j == nil || j.Status != wire.JobQueued {
			continue
		}
		if a, _ := tx.Account(j.Account); a.MaxRunning != Unlimited && a.Running+starting[a.ID] >= a.MaxRunning {
			capped = append(capped, a.ID)
			continue
		}
		starting[j.Account]++
		if next = append(next, *j); !fits.spend(j) {
			break
		}
	}
	tx.lines[queue] = head
	return next, err
}

// extend reads more of a line, passing over accounts that run all they may.
func (tx *Tx) extend(ctx context.Context, head *line, queue string, capped []string, n int) error {
	type waiting struct {
		seq, ticket int64
		account     string
		size        int
	}
	bySize := scale[waiting]{func(w *waiting) int { return w.size }, "size"}
	size := "0" // SQLite loads each job when its turn comes
	if tx.postgres {
		size = "coalesce(octet_length(input), 0)"
	}
	p, err := scan(ctx, tx.Earlier, func(w *waiting) []any { return []any{&w.seq, &w.ticket, &w.account, &w.size} }, bySize.upTo(maxPageBytes), n,
		`SELECT seq, ticket, account, `+size+` AS size FROM ringback.jobs`+tx.indexedBy("jobs_in_line")+`WHERE status = 'queued' AND queue = $1 AND ticket > $2 AND `+tx.notIn("account", "$3")+`
		AND account NOT IN (SELECT id FROM ringback.accounts WHERE max_running >= 0 AND running >= max_running) ORDER BY ticket`, queue, head.last, driver.ListOf(capped))
	var found Scope
	for _, w := range p.Rows {
		head.seqs, head.last = append(head.seqs, w.seq), w.ticket
		found.Jobs, found.Accounts = append(found.Jobs, w.seq), append(found.Accounts, w.account)
	}
	if tx.postgres {
		// The queue's lock has kept the line as it was read, so the decision can go on.
		tx.tryLock(found)
		tx.load(found)
	}
	return err
}

package store

import (
	"context"
	"database/sql"
	"slices"
)

// Tx is a batch, as the write being decided sees it.
//
// Rows fetched by key (Account, Job, Queue and so on) show every change so
// far. The queries of Read show earlier writes but not the present one's.
// If the database fails, the batch is void: fetches return what is not there,
// and whatever is decided from that is thrown away.
type Tx struct {
	Read Reader

	store   *Store
	conn    *connection
	now     Instant
	seq     int64 // the last one given out
	saved   int64 // the last one on disk
	failure error
	weight  int    // of the events and deliveries so far
	write   *write // the one being decided

	accounts  keyed[string, Account]
	queues    keyed[string, Queue]
	jobs      keyed[int64, Job]
	endpoints keyed[int64, Endpoint]
	tallies   keyed[pair, Tally]
	receipts  keyed[pair, Receipt]

	files      appended[File]
	events     appended[*Event]
	deliveries appended[*Delivery]
	outcomes   appended[Outcome]
	recoveries appended[int64]
	lineMoves  appended[lineMove]
	usage      appended[Usage]
	statements appended[statement]
	rows       []changes // all of the above, in the order of flushing

	lines   map[string]line
	hooks   appended[func()]
	signals appended[Topic]
}

type statement struct {
	query string
	args  []any
}

func newTx(s *Store, conn *sql.Conn) *Tx {
	tx := &Tx{store: s, lines: map[string]line{}, conn: &connection{conn: conn, prepared: map[string]*sql.Stmt{}}}
	tx.Read = Reader{tx.query}
	// Only this writer changes the file, so some bytes of its hot rows stay known between batches.
	tx.accounts.init(tx, accounts, 8<<20)
	tx.queues.init(tx, queues, 1<<20)
	tx.jobs.init(tx, jobs, 2<<20)
	tx.tallies.init(tx, tallies, 1<<20)
	// Statements change these two as well.
	tx.endpoints.init(tx, endpoints, 0)
	tx.receipts.init(tx, receipts, 0)
	tx.files.write = files.insert
	tx.events.write = newEvents.insert
	tx.deliveries.write = insertDeliveries
	tx.outcomes.write = recordOutcomes
	tx.recoveries.write = clearFailing
	tx.lineMoves.write = countLineMoves
	tx.usage.write = addUsage
	tx.statements.write = runStatements
	tx.rows = []changes{
		&tx.accounts, &tx.queues, &tx.jobs, &tx.endpoints, &tx.tallies, &tx.receipts,
		&tx.files, &tx.events, &tx.deliveries, &tx.outcomes, &tx.recoveries, &tx.lineMoves, &tx.usage, &tx.statements,
	}
	return tx
}

// Now is the time of the whole batch.
func (tx *Tx) Now() Instant { return tx.now }

// NextSeq returns a number above all before it, whatever the clock has done.
func (tx *Tx) NextSeq() int64 {
	tx.seq = max(tx.seq+1, int64(tx.now))
	return tx.seq
}

// NewID returns the ID of a new row.
func (tx *Tx) NewID() ID { return ID{tx.NextSeq(), NewSalt()} }

// OnCommit runs f once the write is on disk. Hooks run in commit order, and must not block.
func (tx *Tx) OnCommit(f func()) { tx.hooks.add(f) }

// AfterCommit is [Tx.OnCommit] for work that may block. It runs on the write's own goroutine, before Write returns.
func (tx *Tx) AfterCommit(f func()) { tx.write.after = append(tx.write.after, f) }

// Signal wakes the topic's watchers once the write is on disk.
func (tx *Tx) Signal(t Topic) { tx.signals.add(t) }

// exec is for changes too rare to be worth batching. They run as soon as their write is accepted.
func (tx *Tx) exec(query string, args ...any) { tx.statements.add(statement{query, args}) }

func runStatements(c *connection, all []statement) error {
	for _, s := range all {
		if err := c.exec(s.query, s.args...); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if tx.flush(); tx.failure != nil {
		return nil, tx.failure
	}
	rows, err := tx.conn.query(ctx, query, args...)
	tx.fail(err)
	return rows, err
}

func (tx *Tx) fail(err error) {
	if tx.failure == nil {
		tx.failure = err
	}
}

// begin opens the transaction and loads what the batch's scopes name.
func (tx *Tx) begin(batch []*write) {
	tx.failure = tx.conn.exec("BEGIN IMMEDIATE")
	tx.now, tx.weight = tx.store.Now(), 0
	clear(tx.lines)
	var all Scope
	for _, wr := range batch {
		all.Accounts = append(all.Accounts, wr.scope.Accounts...)
		all.Queues = append(all.Queues, wr.scope.Queues...)
		all.Jobs = append(all.Jobs, wr.scope.Jobs...)
	}
	preload(&tx.jobs, all.Jobs)
	for _, seq := range all.Jobs {
		if j, ok := tx.jobs.get(seq); ok {
			all.Accounts, all.Queues = append(all.Accounts, j.Account), append(all.Queues, j.Queue)
		}
	}
	preload(&tx.accounts, all.Accounts)
	preload(&tx.queues, all.Queues)
}

// settle ends one write: its rows join the batch or are dropped.
func (tx *Tx) settle(accepted bool) {
	for _, c := range tx.rows {
		c.settle(accepted)
	}
	tx.hooks.settle(accepted)
	tx.signals.settle(accepted)
	if len(tx.statements.items) > 0 {
		tx.flush()
	}
}

// flush writes the rows of the accepted writes.
func (tx *Tx) flush() {
	for _, c := range tx.rows {
		if tx.failure == nil {
			tx.failure = c.flush(tx.conn)
		}
	}
}

func (tx *Tx) commit() error {
	tx.flush()
	if tx.failure == nil && tx.seq != tx.saved {
		tx.failure = tx.conn.exec("UPDATE installation SET seq = ?", tx.seq)
	}
	if tx.failure == nil {
		tx.failure = tx.conn.exec("COMMIT")
	}
	ok := tx.failure == nil
	if ok {
		tx.saved = tx.seq
		for _, hook := range tx.hooks.items {
			hook()
		}
		tx.store.watchers.signal(slices.Compact(tx.signals.items))
	} else {
		_ = tx.conn.exec("ROLLBACK") // SQLite has often rolled back already, and then refuses this
	}
	for _, c := range tx.rows {
		c.reset(ok)
	}
	tx.hooks.reset(ok)
	tx.signals.reset(ok)
	return tx.failure
}

package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Tx is a batch, as the write being decided sees it.
//
// Rows fetched by key (Account, Job, Queue and so on) show every change so
// far. Queries show earlier writes but not the present one's.
// If the database fails, the batch is void: fetches return what is not there,
// and whatever is decided from that is thrown away.
type Tx struct {
	// Read is for the tables that the write has not changed yet. In tests any other use is an error.
	Read Reader
	// Earlier is for a query that is meant to pass over the write's own changes.
	Earlier Reader

	dialect
	store   *Store
	conn    *connection
	writers driver.Writers
	locked  map[driver.Lock]bool
	// ownsAll is the epoch in which this node has every partition, or 0.
	ownsAll  int64
	now      Instant
	seq      int64 // the last one given out
	saved    int64 // the last one on disk
	failure  error
	weight   int       // about the bytes that the batch writes so far
	decision *decision // the one being made
	again    bool      // says that it must be decided again

	accounts  keyed[string, Account]
	queues    keyed[string, Queue]
	jobs      keyed[int64, Job]
	lines     keyed[pair, Line]
	shares    keyed[string, share]
	jobTokens keyed[int64, JobToken]
	uploads   keyed[int64, Upload]
	endpoints keyed[int64, Endpoint]
	tallies   keyed[pair, Tally]
	receipts  keyed[pair, Receipt]

	files        appended[File]
	deletedFiles appended[string]
	events       appended[*Event]
	deliveries   appended[*Delivery]
	outcomes     appended[Delivery]
	recoveries   appended[LaneID]
	lineMoves    appended[lineMove]
	usage        appended[Usage]
	statements   appended[driver.Request]
	rows         []changes // all of the above, in the order of flushing

	ready  readyDrafts
	heads  map[LineKey]*head
	claims int
	// By account, the queues of the lines that the batch has changed, and of those that it has found with jobs.
	changedLines, storedLines map[string][]string

	hooks   appended[func()]
	signals appended[cluster.Topic]
	notices appended[cluster.Notice]
}

// connection is the writer's session, as the flush uses it.
type connection struct {
	driver.Session
	dialect
	args  []any // reused by bulk statements
	wrote bool  // in this batch
}

func (c *connection) exec(query string, args ...any) error {
	c.wrote = true
	return c.Queue(driver.Request{Query: query, Args: args})
}

func newTx(s *Store) *Tx {
	tx := &Tx{dialect: s.dialect, store: s, locked: map[driver.Lock]bool{}}
	tx.ready.byQueue = map[string]*ReadyLines{}
	tx.heads = map[LineKey]*head{}
	tx.changedLines = map[string][]string{}
	tx.storedLines = map[string][]string{}
	tx.conn = &connection{Session: s.db.Session(), dialect: s.dialect}
	tx.Earlier = Reader{dialect: s.dialect, run: func(ctx context.Context, r driver.Request) error {
		tx.flush()
		return tx.run(ctx, r)
	}}
	tx.Read = Reader{dialect: s.dialect, run: func(ctx context.Context, r driver.Request) error {
		if s.options.Strict {
			return tx.readUnchanged(ctx, r)
		}
		return tx.Earlier.run(ctx, r)
	}}
	// Where only this writer changes the database, some bytes of its hot rows stay known between batches.
	mebibyte := 1 << 20
	if s.postgres {
		mebibyte = 0
	}
	tx.accounts.init(tx, accounts, 8*mebibyte)
	tx.queues.init(tx, queues, mebibyte)
	tx.jobs.init(tx, jobs, 2*mebibyte)
	tx.tallies.init(tx, tallies, mebibyte)
	tx.lines.init(tx, lines, 8*mebibyte)
	tx.shares.init(tx, shares, 0)
	tx.jobTokens.init(tx, jobTokens, 0)
	tx.uploads.init(tx, uploads, 0)
	// Statements change these two as well.
	tx.endpoints.init(tx, endpoints, 0)
	tx.receipts.init(tx, receipts, 0)
	tx.files.init("ringback.files", files.insert)
	tx.deletedFiles.init("ringback.files", deleteFiles)
	tx.events.init("ringback.events", newEvents.write)
	tx.deliveries.init("ringback.deliveries", insertDeliveries)
	tx.outcomes.init("ringback.deliveries", recordOutcomes)
	tx.recoveries.init("ringback.endpoints", clearFailing)
	tx.lineMoves.init("ringback.line_blocks", countLineMoves)
	tx.usage.init("ringback.usage", addUsage)
	tx.statements.init("", runStatements)
	tx.rows = []changes{
		&tx.accounts, &tx.queues, &tx.jobs, &tx.lines, &tx.shares, &tx.jobTokens, &tx.uploads,
		&tx.endpoints, &tx.tallies, &tx.receipts,
		&tx.files, &tx.deletedFiles, &tx.events, &tx.deliveries, &tx.outcomes, &tx.recoveries, &tx.lineMoves, &tx.usage, &tx.statements,
	}
	return tx
}

// Now is the time of the whole batch.
func (tx *Tx) Now() Instant { return tx.now }

// Full reports that the batch is as large as one should be. A decision that works through a list stops here.
func (tx *Tx) Full() bool { return tx.weight > maxBatchWeight }

// NextSeq returns a number that no node has had, above all that were committed
// before the batch took its locks, whatever the clock has done.
func (tx *Tx) NextSeq() int64 {
	w := &tx.writers
	least := max(tx.seq+1, w.Seq+1, int64(tx.now))
	toOwnSlot := (w.Slot - least%w.Slots + w.Slots) % w.Slots
	tx.seq = least + toOwnSlot
	return tx.seq
}

// NewID returns the ID of a new row.
func (tx *Tx) NewID() ID { return ID{tx.NextSeq(), NewSalt()} }

// OnCommit runs f once the write is on disk. Hooks run in commit order, and must not block.
func (tx *Tx) OnCommit(f func()) { tx.hooks.add(f) }

// AfterCommit is [Tx.OnCommit] for work that may block. It runs in no order, before Write returns.
func (tx *Tx) AfterCommit(f func()) { tx.decision.after = append(tx.decision.after, f) }

// Signal wakes the topic's watchers, on every node, once the write is on disk.
func (tx *Tx) Signal(t cluster.Topic) { tx.signals.add(t) }

// exec is for changes too rare to be worth batching. They run as soon as their write is accepted.
func (tx *Tx) exec(query string, args ...any) {
	tx.statements.add(driver.Request{Query: query, Args: args})
}

func runStatements(c *connection, all []driver.Request) error {
	for _, r := range all {
		if err := c.exec(r.Query, r.Args...); err != nil {
			return err
		}
	}
	return nil
}

// unflushed returns a reader that misses what the batch has yet to flush.
func (tx *Tx) unflushed() Reader { return Reader{dialect: tx.dialect, run: tx.run} }

// run answers a request now, without flushing first.
func (tx *Tx) run(_ context.Context, r driver.Request) error {
	tx.queue(r)
	tx.sync()
	return tx.failure
}

func (tx *Tx) queue(r driver.Request) {
	if tx.failure == nil {
		tx.failure = tx.conn.Queue(r)
	}
}

func (tx *Tx) sync() {
	if tx.failure == nil {
		tx.failure = tx.conn.Sync()
	}
}

func (tx *Tx) fail(err error) {
	if tx.failure == nil {
		tx.failure = err
	}
}

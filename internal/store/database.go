package store

import "context"

// database is what differs between SQLite and PostgreSQL. Queries are written once, as SQLite takes them.
type database interface {
	// read runs a request on the pool of readers.
	read(context.Context, request) error
	membership() Membership
	close() error
}

// session is the writer's connection. What is queued on it may wait for the next sync, commit or tryLock.
type session interface {
	// begin opens a transaction that holds the locks. It fills in the writerState by the next sync.
	begin(locks []lock, o *writerState) error
	// tryLock takes more locks if they are all free, and brings the writerState up to date.
	tryLock(locks []lock, o *writerState) (bool, error)
	queue(request) error
	sync() error
	// commit tells the other nodes of an entry in the change log, if asked to.
	commit(announce bool) error
	rollback()
	close() error
}

// request is one statement.
type request struct {
	query string
	args  []any
	// read takes its rows, and is nil if it has none.
	read func(rows) error
	bound
	// hot marks a query that runs all the time, and whose order only one index has, so that one plan does for good.
	hot bool
}

// bound is as far as a request's reader goes. SQLite makes rows one at a time
// and needs no telling; PostgreSQL would send them all.
type bound struct {
	// rows is 0 for all.
	rows int
	// weight, if not empty, is the SQL for the bytes of a row, and bytes their most.
	weight string
	bytes  int
}

type rows interface {
	Next() bool
	Scan(fields ...any) error
}

// writerState is what a batch learns of the other writers once it holds its locks.
type writerState struct {
	// now is the database's time, or 0 if it has none but this process's.
	now Instant
	// seq is the highest that any writer has committed.
	seq int64
	// This writer's seqs leave the remainder slot when divided by slots, so no two writers make the same.
	slot, slots int64
	epoch       int64
	// alone says that there is no other node.
	alone bool
}

// Package driver owns what the store asks of a database. The packages sqlite and postgres provide it.
//
// A query reaches its database as it is written. Both take tables as ringback.NAME and parameters as $1, $2 and so on.
package driver

import (
	"context"
	"errors"
)

// ReadConnections is the size of the pool of readers.
const ReadConnections = 8

// Database is an open database in the latest format.
type Database interface {
	// Read runs a request on the pool of readers.
	Read(context.Context, Request) error
	// Session returns the one connection that writes.
	Session() Session
	Close() error
}

// Session is the writer's connection. What is queued on it may wait for the next Sync, Commit or TryLock.
type Session interface {
	// Begin opens a transaction that has the locks. It fills in the state by the next Sync.
	Begin([]Lock, *Writers) error
	// TryLock takes more locks if they are all free, and brings the state up to date.
	TryLock([]Lock, *Writers) (bool, error)
	Queue(Request) error
	Sync() error
	// Commit tells the other nodes of an entry in the change log, if asked to.
	Commit(announce bool) error
	Rollback()
}

// Lock keeps other nodes from some rows until the transaction ends.
type Lock = int32

// Request is one statement.
type Request struct {
	Query string
	Args  []any
	// Read takes its rows, and is nil if it has none.
	Read func(Rows) error
	Bound
	// Hot marks a query that runs all the time, and whose order only one index has, so that one plan does for good.
	Hot bool
}

// Bound is as far as a request's reader goes. SQLite makes rows one at a time
// and needs no telling; PostgreSQL would send them all.
type Bound struct {
	// Rows is 0 for all.
	Rows int
	// Weight, if not empty, is the SQL for the bytes of a row, and Bytes their most.
	Weight string
	Bytes  int
}

// Rows is the answer to a request.
type Rows interface {
	Next() bool
	Scan(fields ...any) error
	Err() error
}

// Writers is what a batch learns of all nodes' writers once it has its locks.
type Writers struct {
	// Now is the database's time in Unix nanoseconds, or 0 if it has none but this process's.
	Now int64
	// Seq is the highest that any writer has committed.
	Seq int64
	// This writer's seqs leave the remainder Slot when divided by Slots, so no two writers make the same.
	Slot, Slots int64
	Epoch       int64
	// Alone says that there is no other node.
	Alone bool
}

var (
	// ErrAway is the failure of a batch that none of its writes caused, and that may have been committed.
	ErrAway = errors.New("the database is away")
	// ErrContended voids a batch that needs a lock which another node has. Waiting for it
	// out of order could deadlock, so the batch begins again with a wider scope.
	ErrContended = errors.New("another node holds a lock")
)

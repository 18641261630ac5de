package store

import (
	"hash/fnv"
	"slices"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Scope names the rows that a write decides on. The writer locks them, in one
// order, before any decision of the batch runs. A decision that reaches past its scope
// is still right, but on a shared database it may have to run again.
type Scope struct {
	Accounts []string
	Queues   []string
	// Jobs bring their accounts and queues with them.
	Jobs     []int64
	Receipts []ReceiptKey
	// Lines are loaded with the rest. Their queues must be in the scope.
	Lines []LineKey
	// Claims is how many jobs the write may claim, so that the batch reads them for all its claims at once.
	Claims int
	// Tasks name work on other rows that only one node may do at a time.
	Tasks []string
	// Owner is the account whose turn the write takes when the writer is behind, or "" for work that serves many.
	Owner string
}

// Of returns the Scope of one account.
func Of(account string) Scope { return Scope{Accounts: []string{account}, Owner: account} }

// Task returns the Scope of one task.
func Task(name string) Scope { return Scope{Tasks: []string{name}} }

// Add widens the scope by another, and keeps its own owner.
func (s *Scope) Add(other Scope) {
	s.Accounts = append(s.Accounts, other.Accounts...)
	s.Queues = append(s.Queues, other.Queues...)
	s.Jobs = append(s.Jobs, other.Jobs...)
	s.Receipts = append(s.Receipts, other.Receipts...)
	s.Lines = append(s.Lines, other.Lines...)
	s.Claims += other.Claims
	s.Tasks = append(s.Tasks, other.Tasks...)
}

// Names share this many locks, so that PostgreSQL's table of locks cannot overflow with its default size.
const lockStripes = 2048

// lockOf returns one above the writers' own, which are their slots.
func lockOf(kind byte, name string) driver.Lock {
	h := fnv.New64a()
	_, _ = h.Write(append([]byte{kind}, name...)) // it never fails
	return cluster.MaxNodes + driver.Lock(h.Sum64()%lockStripes)
}

// locks returns them in the order of taking. An account's covers its endpoints,
// tallies, receipts, events, streams, tokens, uploads and shared files, and with its queue's, its jobs.
func (s *Scope) locks() (all []driver.Lock) {
	for kind, names := range [...][]string{s.Accounts, s.Queues, s.Tasks} {
		for _, name := range names {
			all = append(all, lockOf(byte(kind), name))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Lock adds to the write's scope. If that takes a new lock, all that the
// decision has read may be out of date, so it will run again.
func (tx *Tx) Lock(s Scope) {
	tx.widen(s)
	tx.load(s)
}

func (tx *Tx) widen(s Scope) (widened bool) {
	widened = tx.tryLock(s)
	tx.again = tx.again || widened
	return widened
}

// tryLock takes the locks of a scope, and reports whether any was new.
func (tx *Tx) tryLock(s Scope) bool {
	if !tx.postgres || tx.failure != nil {
		return false
	}
	missing := tx.missing(s)
	if len(missing) == 0 {
		return false
	}
	tx.decision.wider.Add(s)
	ok, err := tx.conn.TryLock(missing, &tx.writers)
	tx.fail(err)
	if !ok {
		tx.fail(driver.ErrContended)
	}
	for _, l := range missing {
		tx.locked[l] = true
	}
	return true
}

func (tx *Tx) missing(s Scope) []driver.Lock {
	return slices.DeleteFunc(s.locks(), func(l driver.Lock) bool { return tx.locked[l] })
}

// load fetches the rows of a scope that is locked, in one exchange with the database.
func (tx *Tx) load(s Scope) {
	preload(&tx.jobs, s.Jobs)
	preload(&tx.accounts, s.Accounts)
	preload(&tx.queues, s.Queues)
	for _, l := range s.Lines {
		tx.lines.ask(l.pair())
	}
	for _, r := range s.Receipts {
		tx.receipts.ask(pair{r.Account, r.Key})
	}
	tx.sync()
}

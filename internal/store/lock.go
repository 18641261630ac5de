package store

import (
	"errors"
	"hash/fnv"
	"slices"
)

// Scope names the rows that a write decides on. The writer takes hold of them, in one
// order, before any decision of the batch runs. A decision that reaches past its scope
// is still right, but on a shared database it may have to run again.
type Scope struct {
	Accounts []string
	Queues   []string
	// Jobs bring their accounts and queues with them.
	Jobs     []int64
	Receipts []ReceiptKey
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
	s.Accounts, s.Queues = append(s.Accounts, other.Accounts...), append(s.Queues, other.Queues...)
	s.Jobs, s.Receipts = append(s.Jobs, other.Jobs...), append(s.Receipts, other.Receipts...)
	s.Tasks = append(s.Tasks, other.Tasks...)
}

// A lock keeps other nodes from the rows under it until the batch ends. An account's
// covers its endpoints, tallies, receipts, events and streams, and with its queue's, its jobs.
type lock = int32

// Names share this many locks, so that PostgreSQL's table of locks cannot overflow with its default size.
const lockStripes = 2048

func hash(kind byte, name string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(append([]byte{kind}, name...)) // it never fails
	return h.Sum64()
}

// The locks below maxNodes are the writers' own.
func lockOf(kind byte, name string) lock { return maxNodes + lock(hash(kind, name)%lockStripes) }

func (s *Scope) locks() (all []lock) {
	for kind, names := range [...][]string{s.Accounts, s.Queues, s.Tasks} {
		for _, name := range names {
			all = append(all, lockOf(byte(kind), name))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// errContended voids a batch that needs a lock which another node holds. Waiting for it
// out of order could deadlock, so the batch begins again with a wider scope.
var errContended = errors.New("another node holds a lock")

// Hold adds to the write's scope. If that takes a new lock, all that the
// decision has read may be out of date, so it will run again.
func (tx *Tx) Hold(s Scope) {
	tx.widen(s)
	tx.load(s)
}

func (tx *Tx) widen(s Scope) (widened bool) {
	widened = tx.lock(s)
	tx.again = tx.again || widened
	return widened
}

// lock takes the locks of a scope, and reports whether any was new.
func (tx *Tx) lock(s Scope) bool {
	if !tx.conn.shared || tx.failure != nil {
		return false
	}
	missing := tx.missing(s)
	if len(missing) == 0 {
		return false
	}
	tx.write.wider.Add(s)
	ok, err := tx.conn.tryLock(missing, &tx.writers)
	if tx.fail(err); !ok {
		tx.fail(errContended)
	}
	for _, l := range missing {
		tx.held[l] = true
	}
	return true
}

func (tx *Tx) missing(s Scope) []lock {
	return slices.DeleteFunc(s.locks(), func(l lock) bool { return tx.held[l] })
}

// load fetches the rows of a scope that is held, in one exchange with the database.
func (tx *Tx) load(s Scope) {
	preload(&tx.jobs, s.Jobs)
	preload(&tx.accounts, s.Accounts)
	preload(&tx.queues, s.Queues)
	for _, r := range s.Receipts {
		tx.receipts.ask(pair{r.Account, r.Key})
	}
	tx.sync()
}

package store

import (
	"context"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/wire"
)

// Unlimited is the value of a limit that is not set.
const Unlimited = -1

// Account is a row of accounts. Its lock settles the account's order of events, quota and receipts.
type Account struct {
	ID  string
	Seq int64
	// Version is new after each change to the account's contract, secrets or endpoints.
	Version  int64
	Name     string
	Contract string
	Secrets  []byte // sealed

	Quota Quota
	// Weight is how many jobs it starts in each of its turns.
	Weight int64
	// Queues names those that it may use, between spaces, or is nil for all.
	Queues                    []byte
	MaxFileSize               int64
	MaxUnfinished, MaxRunning int64
	MaxStored                 int64
	Disabled                  bool
	// Deleting hides the account while its rows are removed.
	Deleting bool

	// Counts of its jobs; Held are those in quota_pending.
	Unfinished, Running, Held int64
	// Stored counts its jobs, their files, and the events that it has caused.
	Stored Stored
	// Trimmed is the seq of the newest event that retention has removed.
	Trimmed int64
}

// Quota limits an account's succeeded jobs, and their units. There is none if Period is empty.
type Quota struct {
	Jobs, Units int64
	Period      wire.Period
}

// Room returns how many more jobs the account may run, or [Unlimited].
func (a *Account) Room() int64 {
	if a.MaxRunning == Unlimited {
		return Unlimited
	}
	return max(a.MaxRunning-a.Running, 0)
}

// MayUse reports whether the account may submit to a queue.
func (a *Account) MayUse(queue string) bool {
	return a.Queues == nil || slices.Contains(strings.Fields(string(a.Queues)), queue)
}

// Position is the account's place in the list.
func (a *Account) Position() Position { return Position{Seq: a.Seq} }

var accounts = define("accounts", 1, table[string, Account]{
	keyOf:   func(a *Account) string { return a.ID },
	lockKey: Of,
	columns: func(a *Account) []column {
		return []column{
			{"id", &a.ID}, {"seq", &a.Seq}, {"version", &a.Version}, {"name", &a.Name}, {"contract", &a.Contract},
			{"secrets", &a.Secrets}, {"quota_jobs", &a.Quota.Jobs}, {"quota_period", &a.Quota.Period},
			{"max_unfinished", &a.MaxUnfinished}, {"max_running", &a.MaxRunning}, {"disabled", &a.Disabled},
			{"deleting", &a.Deleting}, {"unfinished", &a.Unfinished}, {"running", &a.Running}, {"held", &a.Held},
			{"trimmed", &a.Trimmed}, {"max_stored", &a.MaxStored}, {"file_bytes", &a.Stored.Files}, {"row_bytes", &a.Stored.Rows},
			{"weight", &a.Weight}, {"queues", &a.Queues}, {"max_file_size", &a.MaxFileSize}, {"quota_units", &a.Quota.Units},
		}
	},
})

// Account returns an account, also one that is being deleted.
func (tx *Tx) Account(id string) (Account, bool) { return tx.accounts.get(id) }

// PutAccount adds or replaces an account.
func (tx *Tx) PutAccount(a Account) {
	before := tx.accounts.peek(a.ID)
	tx.accounts.put(a)
	if before != nil && (before.Weight != a.Weight || before.Room() != a.Room()) {
		tx.refreshLines(a.ID)
	}
}

// DeleteAccount removes an account whose jobs and events are gone. Its usage stays, for the operator alone.
func (tx *Tx) DeleteAccount(id string) {
	tx.accounts.set(id, nil)
	periods, err := values[string](context.Background(), tx.Read, "SELECT period FROM ringback.tallies WHERE account = $1", id)
	tx.fail(err)
	for _, period := range periods {
		tx.tallies.set(pair{id, period}, nil)
	}
	for _, table := range []string{"receipts", "replays", "streams", "traffic"} {
		tx.exec("DELETE FROM "+schema+table+" WHERE account = $1", id)
	}
	tx.exec("UPDATE ringback.usage SET former_jobs = jobs, former_units = units WHERE account = $1", id)
}

// Account returns an account, unless it is being deleted.
func (r Reader) Account(ctx context.Context, id string) (*Account, error) {
	return accounts.one(ctx, r, "WHERE id = $1 AND NOT deleting", id)
}

// Accounts lists the customers' accounts, or just one of them.
func (r Reader) Accounts(ctx context.Context, only string, w Window) (Page[Account], error) {
	match := newWhere()
	match.add("NOT deleting AND id <> " + match.arg(wire.OperatorAccount))
	addIf(match, "id =", only)
	return accounts.newest(ctx, r, match, w)
}

// DeletingAccounts returns the accounts whose rows are still to be removed.
func (r Reader) DeletingAccounts(ctx context.Context) ([]string, error) {
	return values[string](ctx, r, "SELECT id FROM ringback.accounts WHERE deleting")
}

// AccountsWithHeldJobs returns the accounts with jobs in quota_pending.
func (r Reader) AccountsWithHeldJobs(ctx context.Context) ([]string, error) {
	return values[string](ctx, r, "SELECT id FROM ringback.accounts WHERE held > 0")
}

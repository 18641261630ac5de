package store

import (
	"context"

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

	Quota                     wire.Quota // none if Period is empty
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
		}
	},
})

// Account returns an account, also one that is being deleted.
func (tx *Tx) Account(id string) (Account, bool) { return tx.accounts.get(id) }

// PutAccount adds or replaces an account.
func (tx *Tx) PutAccount(a Account) { tx.accounts.put(a) }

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

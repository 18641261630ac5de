package store

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Tally counts the jobs that an account had admitted in one period.
type Tally struct {
	Account string
	// Period is a day (2027-01-31), a month (2027-01) or "total".
	Period         string
	Used, Reserved int64
	// Units are those of the used jobs.
	Units int64
	// Alerted stands for the size of the quota whose exhaustion the operator has been told of, or is 0.
	Alerted int64
}

var tallies = define("tallies", 2, table[pair, Tally]{
	keyOf:   func(t *Tally) pair { return pair{t.Account, t.Period} },
	lockKey: func(key pair) Scope { return Of(key[0]) },
	columns: func(t *Tally) []column {
		return []column{{"account", &t.Account}, {"period", &t.Period}, {"used", &t.Used}, {"reserved", &t.Reserved}, {"units", &t.Units}, {"alerted", &t.Alerted}}
	},
})

// Tally returns a period's counts, which start at zero.
func (tx *Tx) Tally(account, period string) Tally {
	t, _ := tx.tallies.get(pair{account, period})
	t.Account = account
	t.Period = period
	return t
}

// LoadTallies spares [Tx.Tally] a query for each of these periods. On a shared
// database it gets those of the batch's other accounts in the same exchange.
func (tx *Tx) LoadTallies(account string, periods ...string) {
	if !tx.postgres || tx.tallies.known[pair{account, periods[0]}] != nil {
		return
	}
	var accounts []string
	var keys []pair
	for id := range tx.accounts.known {
		if !slices.ContainsFunc(periods, func(period string) bool { return tx.tallies.known[pair{id, period}] != nil }) {
			accounts = append(accounts, id)
			for _, period := range periods {
				keys = append(keys, pair{id, period})
			}
		}
	}
	tx.tallies.expect(keys, "WHERE account = ANY($1) AND period = ANY($2)", driver.ListOf(accounts), driver.ListOf(periods))
	tx.sync()
}

// PutTally replaces a period's counts.
func (tx *Tx) PutTally(t Tally) { tx.tallies.put(t) }

// Tally returns a period's counts, which start at zero.
func (r Reader) Tally(ctx context.Context, account, period string) (Tally, error) {
	t, err := tallies.get(ctx, r, pair{account, period})
	if t == nil {
		return Tally{Account: account, Period: period}, err
	}
	return *t, err
}

// Usage is a row of the ledger, which outlives the jobs that it counts.
type Usage struct {
	Account, Day, Queue string
	Jobs, Units         int64
	// FormerJobs and FormerUnits are the part that deleted accounts of the same id had.
	FormerJobs, FormerUnits int64
}

var usage = define("usage", 3, table[struct{}, Usage]{
	columns: func(u *Usage) []column {
		return []column{
			{"account", &u.Account}, {"day", &u.Day}, {"queue", &u.Queue}, {"jobs", &u.Jobs}, {"units", &u.Units},
			{"former_jobs", &u.FormerJobs}, {"former_units", &u.FormerUnits},
		}
	},
})

// AddUsage adds to the ledger.
func (tx *Tx) AddUsage(u Usage) { tx.usage.add(u) }

func addUsage(c *connection, all []Usage) error {
	sums := map[[3]string]Usage{}
	for _, u := range all {
		key := [3]string{u.Account, u.Day, u.Queue}
		u.Jobs += sums[key].Jobs
		u.Units += sums[key].Units
		sums[key] = u
	}
	for _, u := range sums {
		err := c.exec(`INSERT INTO ringback.usage (account, day, queue, jobs, units) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (account, day, queue) DO UPDATE SET jobs = usage.jobs + excluded.jobs, units = usage.units + excluded.units`,
			u.Account, u.Day, u.Queue, u.Jobs, u.Units)
		if err != nil {
			return err
		}
	}
	return nil
}

// UsageFilter selects days of the ledger. An empty field selects all.
type UsageFilter struct {
	Account string
	// FirstDay and LastDay are both included.
	FirstDay, LastDay string
	// Present leaves out the rows that only deleted accounts have a part in.
	Present bool
}

// Usage returns the ledger, newest first, after the given row if there is one.
func (r Reader) Usage(ctx context.Context, f UsageFilter, after *Usage, limit int) (Page[Usage], error) {
	match := newWhere()
	addIf(match, "account =", f.Account)
	addIf(match, "day >=", f.FirstDay)
	addIf(match, "day <=", f.LastDay)
	if f.Present {
		match.add("jobs > former_jobs")
	}
	if after != nil {
		match.add("(day, account, queue) < (" + match.arg(after.Day) + ", " + match.arg(after.Account) + ", " + match.arg(after.Queue) + ")")
	}
	return usage.page(ctx, r, limit, match.String()+" ORDER BY day DESC, account DESC, queue DESC", match.args...)
}

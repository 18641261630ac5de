package store

import (
	"context"
	"fmt"
	"strings"
)

// The checks of [Options.Strict]. They hold every test's decisions to two rules that would otherwise
// fail only under contention, or on data that few tests have.

// rehearse runs a decision and throws away all that it did through the transaction,
// as happens when it needs another lock or its batch fails. Any other effect then shows as a wrong result.
func (tx *Tx) rehearse(wr *write) {
	if tx.failure != nil {
		return
	}
	weight := tx.weight
	tx.write = wr
	_ = decideSafely(wr, tx) // the real run has the error
	tx.settle(false)
	tx.weight = weight
}

// readUnchanged refuses a query of a table that the present write has changed, since the answer would lack that change.
func (tx *Tx) readUnchanged(ctx context.Context, r request) error {
	var changed []string
	for _, c := range tx.rows {
		changed = append(changed, c.changedTable())
	}
	for _, statement := range tx.statements.items {
		changed = append(changed, tableOf(statement.query))
	}
	for _, table := range changed {
		if table != "" && strings.Contains(r.query+" ", " "+table+" ") {
			return fmt.Errorf("a decision reads %s after changing it; read first, fetch by key, or use Tx.Earlier: %s", table, r.query)
		}
	}
	return tx.Earlier.run(ctx, r)
}

// tableOf returns the table of a statement that begins with UPDATE, INSERT INTO or DELETE FROM.
func tableOf(statement string) string {
	words := strings.Fields(statement)
	if words[0] == "UPDATE" {
		return words[1]
	}
	return words[2]
}

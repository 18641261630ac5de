package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// The checks of [Options.Strict]. They make every test's decisions keep two rules that would otherwise
// fail only under contention, or on data that few tests have.

// rehearse runs a decision and throws away all that it did through the transaction,
// as happens when it needs another lock or its batch fails. Any other effect then shows as a wrong result.
func (tx *Tx) rehearse() {
	if tx.failure != nil {
		return
	}
	weight := tx.weight
	_ = tx.decideSafely() // the real run has the error
	tx.settle(false)
	tx.weight = weight
}

// readUnchanged refuses a query of a table that the present write has changed, since the answer would lack that change.
func (tx *Tx) readUnchanged(ctx context.Context, r driver.Request) error {
	var changed []string
	for _, c := range tx.rows {
		changed = append(changed, c.changedTable())
	}
	for _, statement := range tx.statements.items {
		changed = append(changed, tableOf(statement.Query))
	}
	for _, table := range changed {
		if table != "" && strings.Contains(r.Query+" ", " "+table+" ") {
			return fmt.Errorf("a decision reads %s after changing it; read first, fetch by key, or use Tx.Earlier: %s", strings.TrimPrefix(table, schema), r.Query)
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

package store

import "context"

// Receipt is the first answer to a request with an Idempotency-Key.
type Receipt struct {
	Account, Key string
	Expires      Instant
	Answer       []byte // sealed
}

var receipts = define("receipts", 2, table[pair, Receipt]{
	keyOf: func(r *Receipt) pair { return pair{r.Account, r.Key} },
	columns: func(r *Receipt) []column {
		return []column{{"account", &r.Account}, {"key", &r.Key}, {"expires", &r.Expires}, {"answer", &r.Answer}}
	},
})

// Receipt returns a receipt that has not expired.
func (tx *Tx) Receipt(account, key string) (Receipt, bool) {
	r, ok := tx.receipts.get(pair{account, key})
	return r, ok && r.Expires > tx.now
}

// PutReceipt adds or replaces a receipt.
func (tx *Tx) PutReceipt(r Receipt) { tx.receipts.put(r) }

// DeleteExpiredReceipts removes up to limit receipts, and returns how many.
func (tx *Tx) DeleteExpiredReceipts(ctx context.Context, limit int) (int, error) {
	const due = "SELECT rowid FROM receipts WHERE expires <= ? LIMIT ?"
	n, err := value[int](ctx, tx.Read, "SELECT count(*) FROM ("+due+")", tx.now, limit)
	if n > 0 {
		tx.exec("DELETE FROM receipts WHERE rowid IN ("+due+")", tx.now, limit)
	}
	return n, err
}

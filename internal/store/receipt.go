package store

import "context"

// Receipt is the first answer to a request with an Idempotency-Key.
type Receipt struct {
	Account, Key string
	Expires      Instant
	Answer       []byte // sealed
}

// ReceiptKey names a receipt.
type ReceiptKey struct{ Account, Key string }

var receipts = define("receipts", 2, table[pair, Receipt]{
	keyOf:   func(r *Receipt) pair { return pair{r.Account, r.Key} },
	lockKey: func(key pair) Scope { return Of(key[0]) },
	columns: func(r *Receipt) []column {
		return []column{{"account", &r.Account}, {"key", &r.Key}, {"expires", &r.Expires}, {"answer", &r.Answer}}
	},
})

// Receipt returns a receipt that has not expired.
func (tx *Tx) Receipt(account, key string) (Receipt, bool) {
	r, ok := tx.receipts.get(pair{account, key})
	return r, ok && r.Expires > tx.now
}

// PutReceipt adds a receipt, in place of any expired one, which another node may be deleting.
func (tx *Tx) PutReceipt(r Receipt) { tx.receipts.insert(r) }

// DeleteExpiredReceipts removes up to limit receipts, and returns how many.
func (tx *Tx) DeleteExpiredReceipts(ctx context.Context, limit int) (int, error) {
	const due = "SELECT account, key FROM ringback.receipts WHERE expires <= $1 ORDER BY expires LIMIT $2"
	n, err := value[int](ctx, tx.Read, "SELECT count(*) FROM ("+due+") due", tx.now, limit)
	if n > 0 {
		tx.exec("DELETE FROM ringback.receipts WHERE (account, key) IN ("+due+") AND expires + 0 <= $1", tx.now, limit)
	}
	return n, err
}

package store

import "context"

// Installation ties a database to its encryption key and its file store.
type Installation struct {
	ID string
	// KeyCheck is a value sealed under the encryption key.
	KeyCheck []byte
	// Files is the mark on its file store, or empty before it has one.
	Files string
}

// Installation returns nil for a new database.
func (r Reader) Installation(ctx context.Context) (*Installation, error) {
	fields := func(i *Installation) []any { return []any{&i.ID, &i.KeyCheck, &i.Files} }
	return first(ctx, r, fields, "SELECT id, key_check, files FROM installation")
}

// Install makes a new database an installation's, or notes its new file store.
func (tx *Tx) Install(i Installation) {
	tx.exec("INSERT INTO installation (id, key_check, files) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET files = excluded.files", i.ID, i.KeyCheck, i.Files)
}

// TakeTime lets a decision block, which only a node's start has reason to.
func (tx *Tx) TakeTime() {
	if tx.conn.shared {
		tx.queue(request{query: "SET LOCAL idle_in_transaction_session_timeout = 0"})
		tx.sync()
	}
}

// Check commits a row, to show that the database can be written.
func (s *Store) Check(context.Context) error {
	return s.Write(Scope{}, func(tx *Tx) error {
		tx.NextSeq()
		return nil
	})
}

// PinContract stores a resolved contract under its hash, for good.
func (tx *Tx) PinContract(id int64, source []byte) {
	tx.exec("INSERT INTO contracts (id, loaded, source) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET loaded = excluded.loaded",
		id, tx.NextSeq(), source)
}

// PinnedContracts returns the source of every contract that has ever been loaded, the latest last.
func (r Reader) PinnedContracts(ctx context.Context) ([][]byte, error) {
	return values[[]byte](ctx, r, "SELECT source FROM contracts ORDER BY loaded")
}

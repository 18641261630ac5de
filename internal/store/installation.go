package store

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Installation ties a database to its encryption key and its file store.
type Installation struct {
	ID string
	// KeyCheck is a value sealed under the encryption key.
	KeyCheck []byte
	// Files says which file store it owns, or is empty before it has one.
	Files string
}

// Installation returns nil for a new database.
func (r Reader) Installation(ctx context.Context) (*Installation, error) {
	fields := func(i *Installation) []any { return []any{&i.ID, &i.KeyCheck, &i.Files} }
	return first(ctx, r, fields, "SELECT id, key_check, files FROM ringback.installation")
}

// Install makes a new database an installation's.
func (tx *Tx) Install(i Installation) {
	tx.exec("INSERT INTO ringback.installation (id, key_check, files) VALUES ($1, $2, $3)", i.ID, i.KeyCheck, i.Files)
}

// SwapFiles changes [Installation.Files], unless another node has changed it since it was read.
func (tx *Tx) SwapFiles(read, files string) {
	tx.exec("UPDATE ringback.installation SET files = $1 WHERE files = $2", files, read)
}

// LastWrite returns about the time of the last commit that added a row.
func (r Reader) LastWrite(ctx context.Context) (time.Time, error) {
	seq, err := value[int64](ctx, r, "SELECT coalesce(max(seq), 0) FROM ringback.writers")
	return time.Unix(0, seq), err
}

// PostgresPlace tells a PostgreSQL database from one that was restored from its dump. The
// server's identifier is left out where the role may not read it. A replica has the same place.
func (r Reader) PostgresPlace(ctx context.Context) (string, error) {
	table, err := value[string](ctx, r, "SELECT oid::text || '/' || 'ringback.installation'::regclass::oid::text FROM pg_database WHERE datname = current_database()")
	if err != nil {
		return "", err
	}
	allowed, err := value[bool](ctx, r, "SELECT has_function_privilege('pg_control_system()', 'EXECUTE')")
	if err != nil || !allowed {
		return table, err
	}
	server, err := value[string](ctx, r, "SELECT system_identifier::text FROM pg_control_system()")
	return server + "/" + table, err
}

// TakeTime lets a decision block, which only a node's start has reason to.
func (tx *Tx) TakeTime() {
	if tx.postgres {
		tx.queue(driver.Request{Query: "SET LOCAL idle_in_transaction_session_timeout = 0"})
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
	tx.exec("INSERT INTO ringback.contracts (id, loaded, source) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET loaded = excluded.loaded",
		id, tx.NextSeq(), source)
}

// PinnedContracts returns the source of every contract that has ever been loaded, the latest last.
func (r Reader) PinnedContracts(ctx context.Context) ([][]byte, error) {
	return values[[]byte](ctx, r, "SELECT source FROM ringback.contracts ORDER BY loaded")
}

// BackupNeedsFiles reports whether a backup may be about to copy files that no row names any more.
func (r Reader) BackupNeedsFiles(ctx context.Context) (bool, error) {
	return value[bool](ctx, r, "SELECT files_held > $1 FROM ringback.installation", int64(At(time.Now())))
}

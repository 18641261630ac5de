package store

import (
	"context"

	"github.com/ringback-dev/ringback/wire"
)

// Key is a row of keys. The key itself is never stored.
type Key struct {
	ID
	Hash    []byte
	Role    wire.Role
	Account string
	Name    string
	Hint    string
	Expires Instant
}

var keys = define("keys", 1, table[int64, Key]{
	columns: func(k *Key) []column {
		return []column{
			{"seq", &k.Seq}, {"salt", &k.Salt}, {"hash", &k.Hash}, {"role", &k.Role},
			{"account", &k.Account}, {"name", &k.Name}, {"hint", &k.Hint}, {"expires", &k.Expires},
		}
	},
})

// AddKey stores a key.
func (tx *Tx) AddKey(k Key) { tx.exec(keys.upsert, keys.fields(&k)...) }

// DeleteKey removes a key.
func (tx *Tx) DeleteKey(id ID) { tx.exec(keys.erase, id.Seq) }

// DeleteKeysOf removes an account's keys.
func (tx *Tx) DeleteKeysOf(account string) {
	tx.exec("DELETE FROM ringback.keys WHERE account = $1", account)
}

// Key returns a key by its id.
func (r Reader) Key(ctx context.Context, id ID) (*Key, error) {
	return keys.one(ctx, r, byID, id.Seq, id.Salt)
}

// KeyByHash returns a key by its hash.
func (r Reader) KeyByHash(ctx context.Context, hash []byte) (*Key, error) {
	return keys.one(ctx, r, "WHERE hash = $1", hash)
}

// Keys lists all keys, or one account's.
func (r Reader) Keys(ctx context.Context, account string, w Window) (Page[Key], error) {
	match := newWhere()
	addIf(match, "account =", account)
	return keys.newest(ctx, r, match, w)
}

package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Posted is a row of outbox: an event as an application gave it to ringback.publish.
type Posted struct {
	ID                           int64
	Account, Type, Subject, Data string
}

// Outbox returns the oldest events in the outbox, each field cut off after so many characters.
func (r Reader) Outbox(ctx context.Context, limit, characters int) (Page[Posted], error) {
	fields := func(p *Posted) []any { return []any{&p.ID, &p.Account, &p.Type, &p.Subject, &p.Data} }
	bySize := scale[Posted]{func(p *Posted) int { return len(p.Data) }, "octet_length(data)"}
	return scan(ctx, r, fields, bySize.upTo(maxPageBytes), limit, `SELECT id, substr(account, 1, $1) AS account, substr(type, 1, $1) AS type,
		substr(subject, 1, $1) AS subject, substr(data, 1, $1) AS data FROM ringback.outbox ORDER BY id`, characters)
}

// TakeFromOutbox removes events, and reports false, removing none, if another node has taken any of them.
// The write's scope must have a task that all who take from the outbox share.
func (tx *Tx) TakeFromOutbox(ctx context.Context, ids []int64) (bool, error) {
	n, err := value[int](ctx, tx.Read, "SELECT count(*) FROM ringback.outbox WHERE "+tx.in("id", "$1"), driver.ListOf(ids))
	if n == len(ids) {
		tx.exec("DELETE FROM ringback.outbox WHERE "+tx.in("id", "$1"), driver.ListOf(ids))
	}
	return n == len(ids), err
}

package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "ringback"
	// A node looks for news this often unasked: rarely if it is told of it or has no company.
	pollUntold = 50 * time.Millisecond
	pollTold   = time.Second
)

// keepHearing has the writer look for news. It does so in every batch, so an empty write is enough.
func (db *postgres) keepHearing(ctx context.Context) {
	told := make(chan struct{}, 1)
	if !db.pooled {
		db.background.Go(func() {
			for ctx.Err() == nil {
				db.listen(ctx, told)
				rest(ctx, nil, pollTold)
			}
		})
	}
	for ctx.Err() == nil {
		every := pollTold
		if db.pooled && len(db.seat.Load().nodes) > 1 {
			every = pollUntold
		}
		rest(ctx, told, every)
		_ = db.store.Write(Scope{}, func(*Tx) error { return nil }) // the heartbeat reports an outage
	}
}

// listen passes on the other nodes' notifications until its connection fails.
func (db *postgres) listen(ctx context.Context, told chan<- struct{}) {
	conn, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return
	}
	for {
		n, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if n.Payload != fmt.Sprint(db.seat.Load().epoch) {
			select {
			case told <- struct{}{}:
			default:
			}
		}
	}
}

func rest(ctx context.Context, woken <-chan struct{}, longest time.Duration) {
	select {
	case <-woken:
	case <-time.After(longest):
	case <-ctx.Done():
	}
}

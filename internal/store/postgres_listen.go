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

// keepTelling notifies the other nodes of news. Inside a batch, a NOTIFY would have all nodes' commits wait
// for the disk one after another. It rests for some times as long as each took, so a busy database gets few.
func (db *postgres) keepTelling(ctx context.Context) {
	for {
		select {
		case <-db.newsLeft:
		case <-ctx.Done():
			return
		}
		began := time.Now()
		_, _ = db.readers.Exec(ctx, "SELECT pg_notify('"+channel+"', $1)", fmt.Sprint(db.seat.Load().epoch)) // they also poll
		rest(ctx, nil, min(8*time.Since(began), pollUntold))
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
			nudge(told)
		}
	}
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func rest(ctx context.Context, woken <-chan struct{}, longest time.Duration) {
	select {
	case <-woken:
	case <-time.After(longest):
	case <-ctx.Done():
	}
}

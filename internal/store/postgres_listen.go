package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/support/wait"
)

const (
	channel = "ringback"
	// A node looks for changes this often unasked: rarely if it is notified of them or is alone.
	pollUntold = 50 * time.Millisecond
	pollTold   = time.Second
)

// followChanges has the writer look for changes. It does so in every batch, so an empty write is enough.
func (db *postgres) followChanges(ctx context.Context) {
	told := make(chan struct{}, 1)
	if !db.pooled {
		db.background.Go(func() {
			for ctx.Err() == nil {
				db.listen(ctx, told)
				_ = wait.For(ctx, pollTold) // the loop sees a stop
			}
		})
	}
	for ctx.Err() == nil {
		every := pollTold
		if db.pooled && len(db.member.Load().nodes) > 1 {
			every = pollUntold
		}
		select {
		case <-told:
		case <-time.After(every):
		case <-ctx.Done():
		}
		_ = db.store.Write(Scope{}, func(*Tx) error { return nil }) // the heartbeat reports an outage
	}
}

// announceChanges notifies the other nodes of changes. Inside a batch, a NOTIFY would have all nodes' commits wait
// for the disk one after another. It rests for some times as long as each took, so a busy database gets few.
func (db *postgres) announceChanges(ctx context.Context) {
	for {
		select {
		case <-db.unannounced:
		case <-ctx.Done():
			return
		}
		began := time.Now()
		_, _ = db.readers.Exec(ctx, "SELECT pg_notify('"+channel+"', $1)", fmt.Sprint(db.member.Load().epoch)) // they also poll
		_ = wait.For(ctx, min(8*time.Since(began), pollUntold))                                                // the loop sees a stop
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
		if n.Payload != fmt.Sprint(db.member.Load().epoch) {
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

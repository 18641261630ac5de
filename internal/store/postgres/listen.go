package postgres

import (
	"strconv"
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

// Follow has startBatch called whenever the other nodes may have added to the change log, which every batch reads.
func (db *DB) Follow(startBatch func()) {
	told := make(chan struct{}, 1)
	if !db.pooled {
		db.background.Go(func() {
			for db.running.Err() == nil {
				db.listen(told)
				_ = wait.For(db.running, pollTold) // the loop sees a stop
			}
		})
	}
	db.background.Go(func() {
		for db.running.Err() == nil {
			select {
			case <-told:
			case <-time.After(db.pollEvery()):
			case <-db.running.Done():
			}
			startBatch()
		}
	})
}

func (db *DB) pollEvery() time.Duration {
	if db.pooled && len(db.options.View.Membership().Nodes) > 1 {
		return pollUntold
	}
	return pollTold
}

// ownPayload marks this node's notifications.
func (db *DB) ownPayload() string { return strconv.FormatInt(db.member.Load().epoch, 10) }

// announceChanges notifies the other nodes of changes. Inside a batch, a NOTIFY would have all nodes' commits wait
// for the disk one after another. It rests for some times as long as each took, so a busy database gets few.
func (db *DB) announceChanges() {
	for {
		select {
		case <-db.unannounced:
		case <-db.running.Done():
			return
		}
		began := time.Now()
		_, _ = db.Readers.Exec(db.running, "SELECT pg_notify('"+channel+"', $1)", db.ownPayload()) // they also poll
		rest := min(8*time.Since(began), pollUntold)
		_ = wait.For(db.running, rest) // the loop sees a stop
	}
}

// listen passes on the other nodes' notifications until its connection fails.
func (db *DB) listen(told chan<- struct{}) {
	ctx := db.running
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
		if n.Payload != db.ownPayload() {
			wait.Wake(told)
		}
	}
}

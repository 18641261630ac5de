package store

import "github.com/ringback-dev/ringback/internal/cluster"

// Notify gives a notice to the lane's owner, on any node, once the write is on disk.
func (tx *Tx) Notify(n cluster.Notice) {
	tx.notices.add(n)
	tx.OnCommit(func() { tx.store.Tell(n) })
}

// NotifyLanes tells some lanes, each given with its account, that the write deletes or reschedules deliveries of theirs.
func (tx *Tx) NotifyLanes(lanes map[LaneID]string) {
	for lane, account := range lanes {
		tx.Notify(cluster.Notice{Account: account, Lane: lane})
	}
}

// mayHaveReaders reports whether another node may own a lane or watch a topic.
func (tx *Tx) mayHaveReaders() bool {
	return tx.postgres && (!tx.writers.Alone || tx.ownsAll != tx.writers.Epoch)
}

// logChanges adds the batch's entry to the change log, and reports whether it had one.
func (tx *Tx) logChanges() bool {
	if !tx.mayHaveReaders() || len(tx.notices.items)+len(tx.signals.items) == 0 {
		return false
	}
	body, err := cluster.Changes{Notices: tx.notices.items, Topics: tx.signals.items}.Encode()
	tx.fail(err)
	tx.fail(tx.conn.exec("INSERT INTO ringback.change_log (slot, seq, body) VALUES ($1, $2, $3)", tx.writers.Slot, tx.NextSeq(), body))
	return true
}

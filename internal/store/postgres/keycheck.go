package postgres

import (
	"bytes"
	"fmt"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

var errRekeyed = fmt.Errorf("%w: its encryption key has been changed; restart this node with the new one", driver.ErrAway)

// keyCheck keeps out a node that was frozen or cut off while the encryption key was changed, and
// would write secrets that no other node can read. A change of key expels every node, so one look in each epoch is enough.
type keyCheck struct {
	// value is the one that the node's encryption key was proved against.
	value []byte
	// epoch is the last in which it was unchanged.
	epoch int64
}

func (s *session) checkKey() {
	if s.member.epoch != s.key.epoch {
		s.add(driver.Request{Query: "SELECT key_check FROM ringback.installation", Read: s.compareKey})
	}
}

func (s *session) compareKey(rows driver.Rows) error {
	if !rows.Next() {
		return nil // a new database has no key yet
	}
	var stored []byte
	if err := rows.Scan(&stored); err != nil {
		return err
	}
	if s.key.value != nil && !bytes.Equal(stored, s.key.value) {
		// Without its heartbeat the node is expelled for good, and the others take its share of the work.
		s.db.stop()
		return errRekeyed
	}
	s.key = keyCheck{value: stored, epoch: s.member.epoch}
	return nil
}

package store

import (
	"bytes"
	"fmt"
)

var errRekeyed = fmt.Errorf("%w: its encryption key has been changed; restart this node with the new one", errAway)

// keyCheckedSession keeps out a node that was frozen or cut off while the encryption key was changed, and
// would write secrets that no other node can read. [Archive.Reseal] expels every node, so one look in each epoch is enough.
type keyCheckedSession struct {
	*postgresSession
	// keyCheck is the [Installation.KeyCheck] that the node's encryption key was proved against.
	keyCheck []byte
	// checked is the last epoch in which it was unchanged.
	checked int64
}

// What it wraps is a whole session, whose other methods it passes on.
var _ session = (*postgresSession)(nil)

func (c *keyCheckedSession) begin(locks []lock, o *writerState) error {
	if err := c.postgresSession.begin(locks, o); err != nil {
		return err
	}
	if c.member.epoch != c.checked {
		c.add(request{query: "SELECT key_check FROM installation", read: c.compare})
	}
	return nil
}

func (c *keyCheckedSession) compare(rows rows) error {
	if !rows.Next() {
		return nil // a new database has no key yet
	}
	var stored []byte
	if err := rows.Scan(&stored); err != nil {
		return err
	}
	if c.keyCheck != nil && !bytes.Equal(stored, c.keyCheck) {
		// Without its heartbeat the node is expelled for good, and the others take its share of the work.
		c.db.stop()
		return errRekeyed
	}
	c.keyCheck = stored
	c.checked = c.member.epoch
	return nil
}

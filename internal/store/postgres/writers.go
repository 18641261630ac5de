package postgres

import (
	"fmt"
	"math"
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
)

var errExpelled = fmt.Errorf("%w: the other nodes gave this one up, and it is joining them again", driver.ErrAway)

const writersQuery = `SELECT w.slot, w.seq, coalesce((SELECT epoch FROM ringback.nodes WHERE slot = w.slot), 0),
	(extract(epoch FROM clock_timestamp()) * 1e6)::bigint * 1000,
	CASE WHEN w.slot <> $1 THEN
		ARRAY(SELECT body FROM ringback.change_log WHERE slot = w.slot AND seq > coalesce(($2::bigint[])[w.slot + 1], $3))
	END
	FROM ringback.writers w ORDER BY w.slot`

// readWriters reads the other writers' seqs and changes. It is a statement of its own, so that it sees what was committed while the locks were awaited.
func (s *session) readWriters(w *driver.Writers) {
	missed := s.broken || time.Since(s.appliedAt) > changesKept/2
	// A writer that is new to this one has its entries read from here on.
	var from int64
	if missed {
		s.applied = nil
		from = math.MaxInt64
	}
	read := func(rows driver.Rows) error {
		seqs, entries, err := s.scanWriters(rows, w)
		if err != nil {
			return err
		}
		s.applied = seqs
		s.appliedAt = time.Now()
		s.broken = false
		if missed {
			s.db.options.View.Resync()
		} else {
			s.db.options.View.Apply(entries)
		}
		return nil
	}
	s.add(driver.Request{Query: writersQuery, Args: []any{s.member.slot, driver.ListOf(s.applied), from}, Read: read})
}

func (s *session) scanWriters(rows driver.Rows, w *driver.Writers) (seqs []int64, entries [][]byte, err error) {
	*w = driver.Writers{Slot: s.member.slot, Slots: cluster.MaxNodes, Alone: true}
	for rows.Next() {
		var slot, seq, epoch int64
		var some [][]byte
		if err := rows.Scan(&slot, &seq, &epoch, &w.Now, &some); err != nil {
			return nil, nil, err
		}
		seqs = append(seqs, seq)
		entries = append(entries, some...)
		w.Seq = max(w.Seq, seq)
		if slot == w.Slot {
			w.Epoch = epoch
		} else if epoch != 0 {
			w.Alone = false
		}
	}
	if err := rows.Err(); err != nil {
		return nil, nil, err
	}
	// To expel a node takes its writer's lock, so a batch that passes here is safe to its end.
	if w.Epoch != s.member.epoch {
		return nil, nil, errExpelled
	}
	return seqs, entries, nil
}

package store

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Epoch is the node's, which stays the same until the batch ends.
func (tx *Tx) Epoch() int64 { return tx.writers.Epoch }

// Alone reports whether there is no other node.
func (tx *Tx) Alone() bool { return tx.writers.Alone }

// Trade is a [cluster.Trade].
func (s *Store) Trade(ctx context.Context, release, want []cluster.Partition) (owned []cluster.Partition, epoch int64, err error) {
	if !s.postgres {
		return want, s.Membership().Epoch, nil
	}
	err = s.Write(Task("partitions"), func(tx *Tx) (err error) {
		epoch = tx.Epoch()
		owned, err = tx.trade(ctx, release, want)
		return err
	})
	return owned, epoch, err
}

func (tx *Tx) trade(ctx context.Context, release, want []cluster.Partition) ([]cluster.Partition, error) {
	epoch := tx.Epoch()
	kept, err := values[cluster.Partition](ctx, tx.Read, "SELECT id FROM ringback.partitions WHERE epoch = $1 AND id <> ALL($2)", epoch, driver.ListOf(release))
	if err != nil {
		return nil, err
	}
	taken, err := values[cluster.Partition](ctx, tx.Read, "SELECT id FROM ringback.partitions WHERE epoch <> $1", epoch)
	if err != nil {
		return nil, err
	}
	gained := slices.DeleteFunc(slices.Clone(want), func(p cluster.Partition) bool { return slices.Contains(kept, p) || slices.Contains(taken, p) })
	owned := slices.Concat(kept, gained)
	if len(release) > 0 {
		tx.exec("DELETE FROM ringback.partitions WHERE epoch = $1 AND id = ANY($2)", epoch, driver.ListOf(release))
		tx.Signal(cluster.NodesChanged)
	}
	tx.exec("INSERT INTO ringback.partitions SELECT unnest($1::bigint[]), $2", driver.ListOf(gained), epoch)
	// From its next batch on, a node that owns them all has nobody to tell of new deliveries.
	// Until this one is known to have committed it tells them anyway, which is never wrong.
	tx.ownsAll = 0
	if len(owned) == cluster.Partitions {
		tx.OnCommit(func() { tx.ownsAll = epoch })
	}
	return owned, nil
}

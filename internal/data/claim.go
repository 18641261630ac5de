package data

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// claimBlobs makes a file store this database's, or refuses it. The sweep of orphans would
// empty a store that is another's, and files put there would be lost to the other nodes.
func claimBlobs(ctx context.Context, db *store.Store, blobs blob.Store, places config.Places) error {
	now, err := findHome(ctx, db.Reader, blobs, places)
	if err != nil {
		return err
	}
	// The usual start changes nothing, so it need not hold up the writer while it reads the store.
	o, err := readOwnership(ctx, db.Reader, blobs)
	if err != nil {
		return err
	}
	if o.check() == nil && o.claim.Next == "" && o.claim.Home == now {
		return nil
	}
	for {
		o, err := store.Decide(db, installing, func(tx *store.Tx) (ownership, error) {
			tx.TakeTime()
			return beginClaim(ctx, tx, blobs, places, now)
		})
		if err != nil || o.claim.Next == "" {
			return err
		}
		handed, err := handOver(ctx, blobs, o.claim)
		if err != nil {
			return err
		}
		// If another node has made the same hand-over meanwhile, this changes nothing.
		err = db.Write(installing, func(tx *store.Tx) error {
			tx.SwapFiles(o.installed.Files, encode(handed))
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// beginClaim makes the first of the two commits of a hand-over, and returns the ownership as it then stands.
// Its claim has no next mark if the store is the database's already.
func beginClaim(ctx context.Context, tx *store.Tx, blobs blob.Store, places config.Places, now home) (ownership, error) {
	o, err := readOwnership(ctx, tx.Read, blobs)
	if err != nil {
		return o, err
	}
	if err := mayClaim(ctx, tx, o, places, now); err != nil {
		return o, err
	}
	// Nodes that mount one folder may see different places, which is no reason for a new mark.
	atHome := o.claim.Home == now || o.claim.Home.Database == now.Database && !tx.Alone()
	if o.claim.Next == "" && o.mark == o.claim.Mark && atHome {
		return o, nil
	}
	// A store in a new home gets a new mark, so that it is never again taken for the one that it was copied from.
	o.claim.Home = now
	if o.claim.Next == "" {
		o.claim.Next = newMark(o.installed.ID)
	}
	begun := encode(o.claim)
	tx.SwapFiles(o.installed.Files, begun)
	o.installed.Files = begun
	return o, nil
}

// handOver gives the store the next mark of a claim that has been committed, and returns the claim to commit after it.
func handOver(ctx context.Context, blobs blob.Store, c claim) (claim, error) {
	if err := blobs.SetNote(ctx, blob.Mark, c.Next); err != nil {
		return c, err
	}
	if c.Mark != "" {
		// An earlier owner that still runs trusts its last look at the mark for this long.
		if err := wait.For(ctx, trustFor); err != nil {
			return c, err
		}
	}
	return claim{Mark: c.Next, Home: c.Home}, nil
}

func mayClaim(ctx context.Context, tx *store.Tx, o ownership, places config.Places, now home) error {
	if o.mark == "" {
		return mayClaimUnmarked(ctx, tx, o, now)
	}
	if !o.handedOver() {
		if err := o.check(); err != nil {
			return err
		}
	}
	if o.fromFirstRelease() && o.claim.Next == "" {
		return mayUpgradeMark(ctx, tx.Read, o, places)
	}
	return o.checkHome(now, places)
}

func mayClaimUnmarked(ctx context.Context, tx *store.Tx, o ownership, now home) error {
	begun := o.claim.Next != "" && o.claim.Home == now
	hasFiles, err := tx.Read.HasBlobs(ctx)
	switch {
	case err != nil:
		return err
	case hasFiles:
		return o.wrongMark()
	case o.claim.Mark != "" && !begun && !tx.Alone():
		return fmt.Errorf("the other nodes do not keep their files in %s; give all nodes the same s3:// URL or shared folder", o.blobs)
	}
	return mustHoldNoFiles(ctx, o.blobs)
}

// mustHoldNoFiles is for a store with no mark, whose files may be anyone's.
func mustHoldNoFiles(ctx context.Context, blobs blob.Store) error {
	return walkAll(ctx, blobs, func(keys []string) error {
		if len(keys) > 0 {
			return fmt.Errorf("%s holds job files that are not this database's; name an empty place", blobs)
		}
		return nil
	})
}

// walkAll also visits the files of a machine whose clock is ahead.
func walkAll(ctx context.Context, blobs blob.Store, visit func(keys []string) error) error {
	return blobs.Walk(ctx, time.Now().AddDate(100, 0, 0), visit)
}

// mayUpgradeMark looks for signs that a database is a copy. The first release recorded
// no home and no stamp, and gave backups the original's mark, so there is no proof.
func mayUpgradeMark(ctx context.Context, db store.Reader, o ownership, places config.Places) error {
	if places.Database == "" && existing(places.Data, filepath.Join(blob.DefaultFolder, string(blob.Mark))) != "" {
		if err := mustHaveNoOtherFiles(ctx, o, places.Data); err != nil {
			return err
		}
	}
	lastWrite, err := db.LastWrite(ctx)
	if err != nil {
		return err
	}
	return walkAll(ctx, o.blobs, func(keys []string) error {
		keys = slices.DeleteFunc(keys, func(key string) bool { return blob.BegunBefore(key, lastWrite) })
		unknown, err := db.UnknownFiles(ctx, keys)
		if len(unknown) > 0 {
			return o.notOwner("it has files from after this database's last write")
		}
		return err
	})
}

// mustHaveNoOtherFiles refuses a data folder whose own files have the same mark as another store, as a backup's do.
func mustHaveNoOtherFiles(ctx context.Context, o ownership, dir string) error {
	own, err := blob.Open(config.Places{Data: dir})
	if err != nil {
		return err
	}
	mark, err := own.Note(ctx, blob.Mark)
	if err != nil || mark != o.mark {
		return err
	}
	same, err := blob.Same(ctx, own, o.blobs)
	if err != nil || same {
		return err
	}
	return o.notOwner("this one has files of its own in " + own.String())
}

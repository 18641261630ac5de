package data

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
)

// claim is a database's record of the file store that it owns. A copy of the database has the same
// record, and would remove the original's files if it passed for the owner. Three things tell them apart:
//
//   - The mark names the owner. A backup gets another, and changing it fences the earlier owner.
//   - The home shows a copy that was made file by file or from a dump, however recent it is.
//   - The stamp shows an earlier state of the database, even in the same place.
//
// A running node writes stamps and never the mark, so it cannot undo a takeover that it has not seen yet.
type claim struct {
	Mark string `json:"mark"`
	// Next is the mark that is about to replace Mark. It is committed before the store
	// gets it, so that the next start can finish a hand-over that a crash cut off.
	Next string `json:"next,omitzero"`
	// Home is empty in a backup, and in what the first release wrote.
	Home  home  `json:"home,omitzero"`
	Stamp stamp `json:"stamp,omitzero"`
}

// home is where a database and its file store were when the store got its mark.
type home struct {
	Database string `json:"database"`
	Blobs    string `json:"blobs"`
}

// stamp counts the owner's use of the store. The database gets each one first, so the owner is never behind the store.
type stamp struct {
	// Mark is the writer's, so that a late stamp of an earlier owner can be ignored.
	Mark  string `json:"mark"`
	Count int64  `json:"count"`
	// Nonce tells apart two copies that have each counted to the same number.
	Nonce string `json:"nonce"`
}

// markPrefix sets a mark apart from the first release's. Those begin with the
// installation's id, and that release would take over any store whose mark does.
const markPrefix = "ringback "

func newMark(installation string) string { return markPrefix + installation + " " + rand.Text() }

// encode returns the JSON of a record, which cannot fail for ASCII text and numbers.
func encode[T claim | stamp](record T) string {
	text, _ := json.Marshal(record)
	return string(text)
}

// decodeClaim also takes a bare mark, as a backup and the first release have.
func decodeClaim(text string) (c claim, err error) {
	if !strings.HasPrefix(text, "{") {
		return claim{Mark: text}, nil
	}
	err = json.Unmarshal([]byte(text), &c)
	return c, err
}

// ownership is what a database and a file store say of each other.
type ownership struct {
	blobs     blob.Store
	installed store.Installation
	claim     claim
	// mark and stamp are the store's.
	mark  string
	stamp stamp
}

// readOwnership reads the store first. In the other order a node that stamps meanwhile would make the database look stale.
func readOwnership(ctx context.Context, db store.Reader, blobs blob.Store) (o ownership, err error) {
	o.blobs = blobs
	o.mark, err = blobs.Note(ctx, blob.Mark)
	if err != nil {
		return o, err
	}
	text, err := blobs.Note(ctx, blob.Stamp)
	if err != nil {
		return o, err
	}
	// A stamp that is missing or damaged counts as none, and the owner's next one replaces it.
	err = json.Unmarshal([]byte(text), &o.stamp)
	if err != nil || o.stamp.Mark != o.mark {
		o.stamp = stamp{}
	}
	installed, err := db.Installation(ctx)
	if err != nil {
		return o, err
	}
	o.installed = *installed
	o.claim, err = decodeClaim(installed.Files)
	return o, err
}

// findHome returns where a database and a file store are now.
func findHome(ctx context.Context, db store.Reader, blobs blob.Store, places config.Places) (h home, err error) {
	h.Blobs, err = blobs.Place()
	if err != nil {
		return h, err
	}
	if places.Database != "" {
		h.Database, err = db.PostgresPlace(ctx)
	} else {
		h.Database, err = blob.FileID(filepath.Join(places.Data, databaseFile))
	}
	return h, err
}

// handedOver reports whether the store has its next mark already. If it has a stamp
// too, then the hand-over was finished and this database is a copy from the middle of it.
func (o ownership) handedOver() bool {
	return o.mark != "" && o.mark == o.claim.Next && o.stamp == stamp{}
}

// foreign reports whether the store belongs to a database that is no copy of this one.
func (o ownership) foreign() bool { return o.mark != "" && !strings.Contains(o.mark, o.installed.ID) }

// fromFirstRelease reports whether the claim has a mark that the database's backups share.
func (o ownership) fromFirstRelease() bool {
	return o.claim.Mark != "" && !strings.HasPrefix(o.claim.Mark, markPrefix)
}

// check refuses a store that has another mark, or that a later state of the database has used.
func (o ownership) check() error {
	if o.mark == "" || o.mark != o.claim.Mark {
		return o.wrongMark()
	}
	own := o.claim.Stamp
	if o.stamp.Count >= own.Count && o.stamp != own {
		return o.notOwner("it has been used since this state of the database was saved")
	}
	return nil
}

// checkHome refuses a database that has been copied without its files. A data folder that
// has been copied with them is an installation of its own.
func (o ownership) checkHome(now home, places config.Places) error {
	was := o.claim.Home
	copiedWithFiles := places.Database == "" && was.Blobs != now.Blobs
	if was == (home{}) || was.Database == now.Database || copiedWithFiles {
		return nil
	}
	return o.notOwner("this database has been copied or moved here")
}

func (o ownership) wrongMark() error {
	switch {
	case o.mark == "":
		return fmt.Errorf("the database's job files are not in %s; name their place, or move all of it there", o.blobs)
	case o.foreign():
		return fmt.Errorf("%s holds the files of another database; name this database's, or an empty place", o.blobs)
	}
	return o.notOwner("it has that copy's mark")
}

func (o ownership) notOwner(reason string) error {
	return fmt.Errorf(`%s belongs to another copy of this database: %s. To serve a backup from its own files, leave out --blobs. `+
		`To have this database replace the other for good, run "ringback adopt" with the same --data, --database and --blobs`, o.blobs, reason)
}

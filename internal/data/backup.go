package data

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store/archive"
)

// holdFor is how long servers go on keeping files after a backup's last sign of life.
const holdFor = 2 * time.Minute

// Backup copies an installation, which may be running, into a new data folder. It returns the number of job files.
func Backup(ctx context.Context, from config.Places, dir string) (files int64, err error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return 0, fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	db, err := openArchive(ctx, from)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	blobs, _, err := markedBlobs(ctx, db, from)
	if err != nil {
		return 0, err
	}
	// The database gets its name last, so that a backup which was cut off cannot pass for a whole one.
	unfinished := filepath.Join(dir, unfinishedFile)
	to, err := blob.Open(config.Places{Data: dir})
	if err != nil {
		return 0, err
	}
	err = holdingFiles(ctx, db, func(ctx context.Context) error {
		if err := db.SaveAs(ctx, unfinished); err != nil {
			return err
		}
		saved, err := archive.Open(ctx, unfinished, "")
		if err != nil {
			return err
		}
		files, err = copyFiles(ctx, saved, blobs, to)
		if err == nil {
			err = markBackup(ctx, saved, to)
		}
		if err == nil {
			err = copyKeys(ctx, db, saved, from, dir)
		}
		return errors.Join(err, saved.Close())
	})
	if err != nil {
		return 0, fmt.Errorf("%w; the backup in %s is not whole, so delete it", err, dir)
	}
	return files, blob.Rename(unfinished, filepath.Join(dir, databaseFile))
}

// copyKeys copies the keys that were generated in the data folder.
func copyKeys(ctx context.Context, db, saved *archive.Archive, from config.Places, dir string) error {
	names := []string{adminKeyFile}
	if from.Database == "" { // on PostgreSQL the encryption key is never a file's
		// The new key comes first, since the end of a change of key renames it.
		names = append(names, rekeyingFile, newKeyFile, encryptionKeyFile)
	}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(from.Data, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if err := blob.ReplaceFile(filepath.Join(dir, name), string(text)); err != nil {
			return err
		}
	}
	then, err := saved.Installation(ctx)
	if err != nil {
		return err
	}
	now, err := db.Installation(ctx)
	if err == nil && !bytes.Equal(now.KeyCheck, then.KeyCheck) {
		err = errors.New("the encryption key was changed meanwhile")
	}
	return err
}

// markBackup gives a backup and its own files a new mark, so that it can never pass for the owner of the original's.
func markBackup(ctx context.Context, saved *archive.Archive, blobs blob.Store) error {
	installed, err := saved.Installation(ctx)
	if err != nil {
		return err
	}
	mark := newMark(installed.ID)
	if err := blobs.SetNote(ctx, blob.Mark, mark); err != nil {
		return err
	}
	// A bare mark is a claim that the release of every format can read.
	return saved.SetFiles(ctx, mark)
}

// holdingFiles keeps the servers from removing the files that a snapshot names while work runs.
func holdingFiles(ctx context.Context, db *archive.Archive, work func(context.Context) error) error {
	if err := db.KeepFiles(ctx, time.Now().Add(holdFor)); err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	g.Go(func() error {
		defer close(done)
		return work(ctx)
	})
	g.Go(func() (err error) {
		for err == nil {
			select {
			case <-time.After(holdFor / 6):
				err = db.KeepFiles(ctx, time.Now().Add(holdFor))
			case <-done:
				return nil
			}
		}
		return err
	})
	return g.Wait()
}

// copyFiles copies the files that a database names. It writes over those in to, which must not be from.
func copyFiles(ctx context.Context, db *archive.Archive, from, to blob.Store) (int64, error) {
	var copied atomic.Int64
	last := ""
	for {
		keys, err := db.BlobsAfter(ctx, last, 1000)
		if err != nil {
			return 0, err
		}
		if len(keys) == 0 {
			return copied.Load(), nil
		}
		g, ctx := errgroup.WithContext(ctx)
		g.SetLimit(8)
		for _, key := range keys {
			g.Go(func() error {
				copied.Add(1)
				return copyFile(ctx, key, from, to)
			})
		}
		last = keys[len(keys)-1]
		if g.Wait() != nil {
			return 0, g.Wait()
		}
	}
}

func copyFile(ctx context.Context, key string, from, to blob.Store) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	content, err := from.Get(ctx, key)
	if err != nil {
		return fmt.Errorf("the job file %s: %w", key, err)
	}
	defer content.Close()
	if err := to.Delete(key); err != nil { // an earlier try may have left part of it
		return err
	}
	return to.Put(key, content, io.Discard)
}

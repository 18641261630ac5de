// Package capacity owns how much an account may store: its own limit or its share
// of the disk, and the room that customers must leave for the server's own writes.
package capacity

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
)

// endless is the room of an object store. It is far enough below the largest integer to be doubled.
const endless = math.MaxInt64 / 4

// Disks measures the room that customers have.
type Disks struct {
	store  *store.Store
	limits config.Limits
	// dataDir holds SQLite's file, and uploads on their way to S3. filesDir is "" if the files are in S3.
	dataDir, filesDir string

	mu sync.Mutex
	// inDatabase is the room that only the database knows of, as it was at askedAt.
	inDatabase int64
	askedAt    time.Time
	// uploading is the bytes that each account has on their way to a commit.
	uploading map[string]int64
}

// New returns the disks of a node.
func New(s *store.Store, cfg *config.Server) *Disks {
	return &Disks{store: s, limits: cfg.Limits, dataDir: cfg.Data, filesDir: cfg.FilesDir(), uploading: map[string]int64{}}
}

// Free returns the bytes that customers' work of a purpose may still take. Either figure may be negative.
func (d *Disks) Free(ctx context.Context, purpose Purpose) (free store.Stored, err error) {
	free.Files = endless
	if d.filesDir != "" {
		free.Files, err = d.freeIn(ctx, d.filesDir, purpose)
		if err != nil {
			return free, err
		}
	}
	free.Rows, err = d.freeInDatabase(ctx)
	if err != nil || d.store.Shared() {
		return free, err
	}
	onDisk, err := d.freeIn(ctx, d.dataDir, purpose)
	free.Rows += onDisk
	return free, err
}

func (d *Disks) freeIn(ctx context.Context, dir string, purpose Purpose) (int64, error) {
	usage, err := disk.UsageWithContext(ctx, dir)
	if err != nil {
		return 0, fmt.Errorf("measure the free space in %s: %w", dir, err)
	}
	if usage.Total == 0 { // some network file systems report no size
		return endless, nil
	}
	reserve := min(int64(d.limits.MinFreeDisk), int64(min(usage.Total, endless))/10)
	return int64(min(usage.Free, endless)) - reserve/int64(purpose), nil
}

// askEvery is how long the database's answer is used, since each submit needs it.
const askEvery = time.Second

func (d *Disks) freeInDatabase(ctx context.Context) (int64, error) {
	d.mu.Lock()
	known := d.inDatabase
	fresh := time.Since(d.askedAt) < askEvery
	d.mu.Unlock()
	if fresh {
		return known, nil
	}
	free, err := d.askDatabase(ctx)
	if err != nil {
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inDatabase = free
	d.askedAt = time.Now()
	return free, nil
}

// askDatabase counts the room inside SQLite's file, which never shrinks. PostgreSQL
// does not tell of its disk, so there it is what the accounts have left of --database-size.
func (d *Disks) askDatabase(ctx context.Context) (int64, error) {
	if !d.store.Shared() {
		return d.store.Reusable(ctx)
	}
	used, err := d.store.StoredRows(ctx)
	return int64(d.limits.DatabaseSize) - used, err
}

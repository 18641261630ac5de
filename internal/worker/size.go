package worker

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
)

// sizeCheck is how long a command may write past the limit. RLIMIT_FSIZE would be
// exact, but would also bound the scratch files that a program is free to make.
const sizeCheck = 50 * time.Millisecond

// checkSize refuses a file that the server would not take.
func (r *run) checkSize(file placeholder, size int64) error {
	if limit := r.task.MaxOutputBytes; limit > 0 && size > limit {
		return &client.Failure{Message: fmt.Sprintf("%s: larger than the limit of %s (--max-file-size)", file, config.Size(limit))}
	}
	return nil
}

// watchSizes calls abort if what the command writes outgrows a limit before ctx ends.
func (r *run) watchSizes(ctx context.Context, abort context.CancelCauseFunc) {
	pause := sizeCheck
	for !await(ctx.Done(), pause) {
		began := time.Now()
		err := cmp.Or(r.checkPlaceholders(), r.checkDisk())
		if err != nil {
			abort(err)
		}
		// A folder of very many files takes a tenth of a core at most.
		pause = max(sizeCheck, 10*time.Since(began))
	}
}

func (r *run) checkPlaceholders() error {
	for file := range r.command.uses {
		info, err := os.Lstat(r.files.path(file, r.command.extensions[file]))
		if err != nil || file == inputFile || !info.Mode().IsRegular() {
			continue
		}
		err = r.checkSize(file, info.Size())
		if err != nil {
			return err
		}
	}
	return nil
}

// checkDisk refuses a run whose folder, with its HOME and TMPDIR, has outgrown the limit.
func (r *run) checkDisk() error {
	// An empty file counts too, since a disk can also run out of inodes.
	const leastSize = 4 << 10
	left := int64(r.maxDisk)
	r.files.walk(func(info fs.FileInfo) {
		if left >= 0 {
			left -= max(info.Size(), leastSize)
		}
	})
	if left < 0 {
		return &client.Failure{Message: fmt.Sprintf("the job needs more disk than the limit of %s (--max-run-disk)", r.maxDisk)}
	}
	return nil
}

// cappedOutput is standard output. A failed write aborts the run, since a command may ignore a closed pipe.
type cappedOutput struct {
	*run
	abort context.CancelCauseFunc
	size  int64
}

func (o *cappedOutput) Write(p []byte) (n int, err error) {
	o.size += int64(len(p))
	if err = o.checkSize(outputFile, o.size); err == nil {
		n, err = o.stdout.Write(p)
	}
	if err != nil {
		o.abort(err)
	}
	return n, err
}

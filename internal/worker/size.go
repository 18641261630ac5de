package worker

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker/cmdline"
)

// sizeCheck is how long a command may write past the limit. RLIMIT_FSIZE would be
// exact, but would also bound the scratch files that a program is free to make.
const sizeCheck = 50 * time.Millisecond

// checkSize refuses a file that the server would not take.
func (r *run) checkSize(file cmdline.File, size int64) error {
	limit := r.task.MaxOutputBytes
	if limit > 0 && size > limit {
		return &client.Failure{Message: fmt.Sprintf("%s: larger than the limit of %s (--max-file-size)", file, config.Size(limit))}
	}
	return nil
}

// checkCount refuses more outputs than the server would take.
func (r *run) checkCount(outputs int) error {
	limit := r.task.MaxOutputs
	if limit > 0 && outputs > limit {
		return &client.Failure{Message: fmt.Sprintf("outputs: more than the limit of %d files (--max-files)", limit)}
	}
	return nil
}

// watchSizes calls abort if what the command writes outgrows a limit before ctx ends.
func (r *run) watchSizes(ctx context.Context, abort context.CancelCauseFunc) {
	pause := sizeCheck
	for {
		ended := await(ctx.Done(), pause)
		if ended {
			return
		}
		began := time.Now()
		err := r.checkWritten()
		if err != nil {
			abort(err)
		}
		// A folder of very many files takes a tenth of a core at most.
		pause = max(sizeCheck, 10*time.Since(began))
	}
}

func (r *run) checkWritten() error {
	for _, file := range []cmdline.File{cmdline.Output, cmdline.Result, cmdline.Error, cmdline.Units} {
		if !r.command.Uses(file) {
			continue
		}
		err := r.checkPath(file, r.files.path(file, r.command.Extension(file)))
		if err != nil {
			return err
		}
	}
	if r.command.Uses(cmdline.Outputs) {
		err := r.checkOutputs()
		if err != nil {
			return err
		}
	}
	return r.checkDisk()
}

// checkOutputs bounds only the number and sizes of the files, since a program may keep anything there for a while.
func (r *run) checkOutputs() error {
	names, _ := r.listOutputs() // A folder that cannot be read is judged once the command has ended.
	err := r.checkCount(len(names))
	if err != nil {
		return err
	}
	for _, name := range names {
		err = r.checkPath(cmdline.Outputs, filepath.Join(r.files.dir, outputsName, name))
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkPath(file cmdline.File, path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() {
		return r.checkSize(file, info.Size())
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
	err = o.checkSize(cmdline.Output, o.size)
	if err == nil {
		n, err = o.stdout.Write(p)
	}
	if err != nil {
		o.abort(err)
	}
	return n, err
}

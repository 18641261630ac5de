package worker

import (
	"context"
	"fmt"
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

// watchSizes calls abort if a file that the command writes outgrows the limit before ctx ends.
func (r *run) watchSizes(ctx context.Context, abort context.CancelCauseFunc) {
	for !await(ctx.Done(), sizeCheck) {
		for file := range r.command.uses {
			info, err := os.Stat(r.files.path(file, r.command.extensions[file]))
			if err != nil || file == inputFile || !info.Mode().IsRegular() {
				continue
			}
			if err := r.checkSize(file, info.Size()); err != nil {
				abort(err)
			}
		}
	}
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

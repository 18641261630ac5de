package egress

import (
	"context"
	"strings"
	"syscall"
	"time"

	"github.com/ringback-dev/ringback/internal/support/wait"
)

// outlastShortage repeats try while this process is out of descriptors, until ctx ends.
// That is no fault of the customer's server, and should cost no attempt and fail no download.
func outlastShortage[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for {
		v, err := try()
		// A resolver's error keeps only the text of its cause.
		if err == nil || !strings.Contains(err.Error(), syscall.EMFILE.Error()) {
			return v, err
		}
		if wait.For(ctx, 100*time.Millisecond) != nil {
			return v, err
		}
	}
}

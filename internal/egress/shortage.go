package egress

import (
	"context"
	"strings"
	"syscall"
	"time"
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
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return v, err
		}
	}
}

package job

import (
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

func FuzzOnlyItsOwnTokenHoldsAJob(f *testing.F) {
	held := newLease(store.ID{Seq: 7, Salt: 8})
	copy(held[16:], "the same in each run")
	running, token := &store.Job{Status: wire.JobRunning, LeaseHash: held.hash()}, held.String()
	for _, seed := range []string{token, token + "A", token[:len(token)-1] + "A", token[len(leasePrefix):], leasePrefix, ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := parseLease(text)
		// Base64 skips line ends, which no header can hold.
		if holds := err == nil && l.check(running) == nil; holds != (text == token) && !strings.ContainsAny(text, "\r\n") {
			t.Errorf("%q holds the job: %t", text, holds)
		}
	})
}

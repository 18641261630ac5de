package capacity

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Purpose says what bytes are for. Its value is how many times the account's limit they may reach, and
// divides the room that they must leave on the disk.
type Purpose int64

const (
	// NewWork is what a customer submits.
	NewWork Purpose = 1
	// Output is what accepted work gives. It may go past the limit, so that an account which has
	// filled its room with inputs still gets its results, but small inputs cannot fill the disk.
	Output Purpose = 2
)

var errFull = problem.New(http.StatusInsufficientStorage, "",
	"the server's disk is full, but for the room that it keeps for accepted work (--min-free-disk, --database-size); try again later")

// Check refuses more bytes for an account. free is as it was measured, with any files among them on the disk already.
func Check(a *store.Account, more, free store.Stored, purpose Purpose) error {
	free.Rows -= more.Rows
	if more.Files > 0 && free.Files < 0 || more.Rows > 0 && free.Rows < 0 {
		return errFull
	}
	would := a.Stored.Plus(more)
	times := int64(purpose)
	if a.MaxStored != store.Unlimited {
		if would.Total() > times*min(a.MaxStored, endless) {
			return tooMuch(a, "its limit of "+config.Size(a.MaxStored).String()+" (max_stored_bytes)")
		}
		return nil
	}
	if more.Files > 0 && would.Files > times*free.Files || more.Rows > 0 && would.Rows > times*free.Rows {
		return tooMuch(a, "its share of the server's storage (max_stored_bytes)")
	}
	return nil
}

func tooMuch(a *store.Account, limit string) error {
	return problem.New(http.StatusRequestEntityTooLarge, "",
		"the account stores %s, and this would take it past %s; delete jobs, or ask the operator for more room", config.Size(a.Stored.Total()), limit)
}

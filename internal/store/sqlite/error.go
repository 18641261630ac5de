package sqlite

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// explain marks the errors that are the machine's and will pass: no room, or no descriptor for another connection.
func explain(err error) error {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff { // the rest only refines it
		case codes.SQLITE_FULL:
			return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
		case codes.SQLITE_CANTOPEN, codes.SQLITE_IOERR:
			return fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
		}
	}
	return err
}

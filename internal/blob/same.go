package blob

import (
	"context"
	"errors"
)

// Same reports whether two stores are one. Addresses cannot tell, since one store may have
// several and two services may have a bucket of one name. So it writes to own and looks in other.
func Same(ctx context.Context, own, other Store) (bool, error) {
	probe := Mark + ".probe-" + Note(NewKey())
	if err := own.SetNote(ctx, probe, "probe"); err != nil {
		return false, err
	}
	found, err := other.Note(ctx, probe)
	return found != "", errors.Join(err, own.Delete(string(probe)))
}

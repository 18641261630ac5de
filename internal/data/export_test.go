package data

import (
	"context"

	"github.com/ringback-dev/ringback/internal/config"
)

// Reseal is the commit of a rekey, with nothing that comes before or after.
func Reseal(ctx context.Context, dir, oldKey, newKey string) error {
	db, err := openArchive(ctx, config.Places{Data: dir})
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = reseal(ctx, db, oldKey, newKey)
	return err
}

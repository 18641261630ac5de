package paging_test

import (
	"errors"
	"testing"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
)

func FuzzACursorIsRefusedOrNamesOnePosition(f *testing.F) {
	for _, seed := range []string{"", " ", "x", "__________8", paging.Cursor(store.Position{Seq: 7}), paging.Cursor(store.Position{Seq: 7, Lane: -3})} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		p, err := paging.Position(cursor)
		if errors.Is(err, paging.ErrCursor) {
			return
		}
		if again, againErr := paging.Position(paging.Cursor(p)); err != nil || againErr != nil || again != p || p.Seq < 0 {
			t.Errorf("%q is %+v (%v), and written out again %+v (%v)", cursor, p, err, again, againErr)
		}
	})
}

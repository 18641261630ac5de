package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/internal/support/wait"
	"github.com/ringback-dev/ringback/wire"
)

// Feed reads an account's events, and keeps its place in a file.
type Feed struct {
	API     *client.Client
	Account string
	File    string
	// Note tells the user of trouble that passes.
	Note func(string)

	cursor string
}

// Seek goes to the first event since a time. With no time it goes to the
// file's place, or if there is no file yet to the end.
func (f *Feed) Seek(ctx context.Context, since wire.Time) (resumed bool, err error) {
	saved, err := textfile.Read(f.File)
	if err == nil && since.IsZero() {
		f.cursor = strings.TrimSpace(string(saved))
		return true, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%w; choose another file with --state", err)
	}
	cursor, err := f.API.FeedCursor(ctx, f.Account, since.Time)
	if err != nil {
		return false, err
	}
	return false, f.save(cursor)
}

// Follow hands over each event in order until ctx ends. An event counts as done when handle returns nil.
func (f *Feed) Follow(ctx context.Context, handle func(context.Context, wire.Event) error) error {
	for away := false; ; {
		// One at a time, since the feed gives a cursor only for a page's end.
		page, err := f.API.Feed(ctx, wire.AccountFilter{Account: f.Account, Page: wire.Page{Limit: 1, After: f.cursor}}, client.Wait(30*time.Second))
		status := client.Status(err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			away = false
			if len(page.Data) > 0 {
				err = handle(ctx, page.Data[0])
			}
			if err == nil {
				err = f.save(page.Next)
			}
		case status == http.StatusGone:
			f.Note("retention has removed events since the last run; going on with the oldest that is kept")
			err = f.save("")
		case status == http.StatusUnprocessableEntity:
			return fmt.Errorf("%s holds no place in the feed; remove it, or start afresh with --since", f.File)
		case status == 0 || status >= http.StatusInternalServerError:
			if !away {
				f.Note("the server is away; waiting for it")
			}
			away = true
			err = wait.For(ctx, firstPause)
		}
		if err != nil {
			return err
		}
	}
}

// save replaces the file in one step, so that a kill leaves the old place or the new.
func (f *Feed) save(cursor string) error {
	f.cursor = cursor
	draft := f.File + ".new"
	if err := cmp.Or(os.MkdirAll(filepath.Dir(f.File), 0o700), os.WriteFile(draft, []byte(cursor+"\n"), 0o600), os.Rename(draft, f.File)); err != nil {
		return fmt.Errorf("cannot keep the place in the feed: %w; choose another file with --state", err)
	}
	return nil
}

package client

import (
	"context"
	"iter"

	"github.com/ringback-dev/ringback/wire"
)

// all yields every item from the filter's page on, fetching pages as they are
// needed. An error is the last thing yielded.
func all[T any](ctx context.Context, c *Client, route string, filter any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		r := get(route).filter(filter)
		for {
			page, err := call[wire.List[T]](ctx, c, r)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Data {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			r.query.Set("after", page.Next)
		}
	}
}

// Collect gathers a whole list.
func Collect[T any](list iter.Seq2[T, error]) ([]T, error) {
	var items []T
	for item, err := range list {
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return items, nil
}

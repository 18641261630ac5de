package store

import (
	"context"
	"math"
)

// search is a filter whose terms have an index each.
type search struct {
	where
	ways []way
}

// way is an index that could drive a search, and the term that it answers.
type way struct {
	index, term string
	arg         any
}

func (s *search) by(index, term string, arg any) {
	s.add(term, arg)
	s.ways = append(s.ways, way{"INDEXED BY " + index, term, arg})
}

// equal adds the term column = value, unless value is empty.
func (s *search) equal(column, value, index string) {
	if value != "" {
		s.by(index, column+" = ?", value)
	}
}

// sparsest picks the index with the fewest rows in a range of key. SQLite's
// statistics know only averages, and so would walk a busy account's whole
// history to find a rare type. This samples each index instead.
func (s *search) sparsest(ctx context.Context, r Reader, table, key string, from, to int64) (string, error) {
	if len(s.ways) == 1 {
		return s.ways[0].index, nil
	}
	best, oldest := "", int64(math.MaxInt64)
	for _, w := range s.ways {
		// The further back its 200th row lies, the sparser an index is; 0 means that it has fewer.
		reach, err := value[int64](ctx, r, "SELECT "+key+" FROM "+table+" "+w.index+" WHERE "+w.term+
			" AND "+key+" BETWEEN ? AND ? ORDER BY "+key+" DESC LIMIT 1 OFFSET 200", w.arg, from, to)
		if err != nil || reach == 0 {
			return w.index, err
		}
		if reach < oldest {
			best, oldest = w.index, reach
		}
	}
	return best, nil
}

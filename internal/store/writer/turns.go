package writer

import (
	"cmp"
	"slices"
)

// turns orders the writes that are waiting when there are more than one batch can take, so that
// an account with many large writes delays another's by a batch and not by all of them.
// It has the weight that each account has had written lately.
type turns[T any] map[string]int

// forgotten is the weight below which an account counts as having written nothing.
const forgotten = 1 << 10

// note counts a batch's writes against their owners. Earlier batches count for half as much each time.
func (t turns[T]) note(batch []*Write[T]) {
	for owner, weight := range t {
		if weight < forgotten {
			delete(t, owner)
		} else {
			t[owner] = weight / 2
		}
	}
	for _, wr := range batch {
		if wr.Owner != "" {
			t[wr.Owner] += wr.Weight
		}
	}
}

// order puts first the writes of those who have had least. One owner's stay in their order.
func (t turns[T]) order(waiting []*Write[T]) {
	slices.SortStableFunc(waiting, func(a, b *Write[T]) int { return cmp.Compare(t[a.Owner], t[b.Owner]) })
}

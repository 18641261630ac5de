package store

import (
	"cmp"
	"slices"
)

// turns orders the writes that are waiting when there are more than one batch can take, so that
// an account with many large writes delays another's by a batch and not by all of them.
// It holds the weight that each account has had written lately.
type turns map[string]int

// note counts a batch's writes against their owners. Earlier batches count for half as much each time.
func (t turns) note(batch []*write) {
	for owner, weight := range t {
		if weight < rowWeight {
			delete(t, owner)
		} else {
			t[owner] = weight / 2
		}
	}
	for _, wr := range batch {
		if wr.scope.Owner != "" {
			t[wr.scope.Owner] += wr.weight
		}
	}
}

// order puts first the writes of those who have had least. One owner's stay in their order.
func (t turns) order(waiting []*write) {
	slices.SortStableFunc(waiting, func(a, b *write) int { return cmp.Compare(t[a.scope.Owner], t[b.scope.Owner]) })
}

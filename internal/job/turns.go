package job

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringback-dev/ringback/internal/store"
)

// This file is the order in which a queue's jobs start. Each account has a line in the queue, in which its jobs
// stand by priority and then by ticket. The lines take turns: the one with the lowest number starts as many jobs as its
// weight, and then gets a number after all others. A line whose account is at max_running keeps its number and is passed over.

// joinLine puts a job in its line. A line that was empty has the last turn.
func joinLine(tx *store.Tx, q *store.Queue, j *store.Job) {
	l := tx.Line(j.Line())
	if l.Waiting == 0 {
		endTurn(q, &l)
	}
	countInLine(tx, l, j, 1)
}

// leaveLine takes a job from its line. Only one that starts uses up some of the line's turn.
func leaveLine(tx *store.Tx, q *store.Queue, j *store.Job, starts bool) {
	l := tx.Line(j.Line())
	if starts {
		l.Taken++
		if l.Taken >= l.Weight {
			endTurn(q, &l)
		}
	}
	countInLine(tx, l, j, -1)
}

func endTurn(q *store.Queue, l *store.Line) {
	q.LastTurn++
	l.Number = q.LastTurn
	l.Taken = 0
}

func countInLine(tx *store.Tx, l store.Line, j *store.Job, delta int64) {
	l.Waiting += delta
	if j.Priority < 0 {
		l.Lowered += delta
	}
	tx.PutLine(l)
	tx.MoveInLine(j, delta)
}

// takeTicket gives a job the last place among those of its priority.
func takeTicket(tx *store.Tx, j *store.Job) {
	l := tx.Line(j.Line())
	l.LastTicket++
	j.Ticket = l.LastTicket
	tx.PutLine(l)
}

// nextAccounts returns the n accounts whose turns come first, in that order.
func nextAccounts(ready *store.ReadyLines, n int) []string {
	byNumber := func(i int, number int64) int { return cmp.Compare(ready.Turns[i].Number, number) }
	first := make([]int, 0, n+1)
	for i := range ready.Turns {
		number := ready.Turns[i].Number
		if len(first) == n && number > ready.Turns[first[n-1]].Number {
			continue
		}
		at, _ := slices.BinarySearchFunc(first, number, byNumber)
		first = slices.Insert(first, at, i)
		first = first[:min(len(first), n)]
	}
	accounts := make([]string, len(first))
	for at, i := range first {
		accounts[at] = ready.Accounts[i]
	}
	return accounts
}

// isCapped reports whether a job with so many before it in its line must wait for one of its account's to end.
func isCapped(own store.Turn, ahead int64) bool {
	return own.Room != store.Unlimited && ahead >= own.Room
}

// jobsBefore counts the jobs of all accounts that start before one, were no job to come or end meanwhile.
// A job that is capped could then never start, so it counts as if its line had the last turn.
func jobsBefore(ready *store.ReadyLines, account string, own store.Turn, ahead int64) int64 {
	// Every other line has a turn before each further one of its own, and those with lower numbers have one more.
	ownTurns := (own.Taken + ahead) / max(own.Weight, 1)
	number := own.Number
	if isCapped(own, ahead) {
		number = math.MaxInt64
	}
	startsOf := func(t *store.Turn) int64 {
		turns := ownTurns
		if t.Number < number {
			turns++
		}
		starts := min(turns*t.Weight-t.Taken, t.Waiting)
		if t.Room != store.Unlimited {
			starts = min(starts, t.Room)
		}
		return max(starts, 0)
	}
	before := ahead - startsOf(new(ready.Of(account)))
	for i := range ready.Turns {
		before += startsOf(&ready.Turns[i])
	}
	return before
}

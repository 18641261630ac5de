package store

import (
	"context"
	"math"
	"slices"
	"strings"
)

// merge finds a page of a list whose rows lie in several runs of one index, each run in the list's order.
// It costs a seek for each run, and never a scan of what is in them.
type merge struct {
	// runs is a query with a row for each run. The other clauses call that row s.
	runs    string
	runArgs []any
	// table is read through index, and is called t.
	table, index string
	// leading are the index's columns that are the same throughout a run. s has a column of each name.
	leading []string
	// key is the list's order. Its first column follows the leading ones in the index.
	key   []string
	match where
}

// mergeQuery returns a query for the keys of a page's rows, and of one more.
func (r Reader) mergeQuery(m merge, limit int, newestFirst bool) (query string, args []any) {
	direction := ""
	if newestFirst {
		direction = " DESC"
	}
	inRun, runOrder := r.pinned("t."+m.leading[0], "s."+m.leading[0], direction)
	m.match.add(inRun)
	for _, name := range m.leading[1:] {
		m.match.add("t." + name + " = s." + name)
	}
	key := "t." + strings.Join(m.key, ", t.")
	page := " ORDER BY t." + strings.Join(m.key, direction+", t.") + direction + " LIMIT ?"
	run := m.table + " t INDEXED BY " + m.index + " " + m.match.String()
	rows := min(limit, math.MaxInt32) + 1
	args = slices.Concat(m.runArgs, m.match.args, []any{rows})
	if !r.shared {
		// SQLite leaves a run at its first row that does not make the page.
		return "SELECT " + key + " FROM (" + m.runs + ") s CROSS JOIN " + run + page, args
	}
	firstOfRun := "SELECT " + key + " FROM " + run + " ORDER BY " + runOrder + "t." + m.key[0] + direction + " LIMIT ?"
	return "SELECT " + key + " FROM (" + m.runs + ") s, LATERAL (" + firstOfRun + ") t" + page, append(args, rows)
}

// newestOf returns a page of the rows that a merge finds, newest first. Their key is seq.
func (t *table[K, R]) newestOf(ctx context.Context, r Reader, m merge, w Window) (Page[R], error) {
	from, to := w.newestFirst()
	m.table, m.key = t.name, []string{"seq"}
	m.match.add("t.seq BETWEEN ? AND ?", from, to)
	keys, args := r.mergeQuery(m, w.Limit, true)
	among := "seq IN (" + keys + ")"
	if r.shared {
		// As a join, PostgreSQL could walk the primary key and test each row.
		among = "seq = ANY(ARRAY(" + keys + "))"
	}
	return t.page(ctx, r, w.Limit, "NOT INDEXED WHERE "+among+" ORDER BY seq DESC", args...)
}

// eachText returns a table, called each, whose column value has the items of the one argument that [list] makes.
func (r Reader) eachText() string {
	if r.shared {
		return "unnest(?::text[]) AS each (value)"
	}
	return "json_each(?) AS each"
}

package store

import (
	"context"
	"math"
	"strings"
)

// merge finds a page of a list whose rows lie in several runs of one index, each run in the list's order.
// It costs a seek for each run, and never a scan of what is in them.
type merge struct {
	// runs is a query with a row for each run. The other clauses call that row s.
	runs string
	// table is read through index, and is called t.
	table, index string
	// leading are the index's columns that are the same throughout a run. s has a column of each name.
	leading []string
	// key is the list's order. Its first column follows the leading ones in the index.
	key []string
	// match has the arguments of runs too.
	match *where
}

// mergeQuery returns a query for the keys of a page's rows, and of one more.
func (d dialect) mergeQuery(m merge, limit int, newestFirst bool) string {
	direction := ""
	if newestFirst {
		direction = " DESC"
	}
	inRun, runOrder := d.pinned("t."+m.leading[0], "s."+m.leading[0], direction)
	m.match.add(inRun)
	for _, name := range m.leading[1:] {
		m.match.add("t." + name + " = s." + name)
	}
	rows := m.match.arg(min(limit, math.MaxInt32) + 1)
	key := "t." + strings.Join(m.key, ", t.")
	page := " ORDER BY t." + strings.Join(m.key, direction+", t.") + direction + " LIMIT " + rows
	run := m.table + " t" + d.indexedBy(m.index) + m.match.String()
	if !d.postgres {
		// SQLite leaves a run at its first row that does not make the page.
		return "SELECT " + key + " FROM (" + m.runs + ") s CROSS JOIN " + run + page
	}
	firstOfRun := "SELECT " + key + " FROM " + run + " ORDER BY " + runOrder + "t." + m.key[0] + direction + " LIMIT " + rows
	return "SELECT " + key + " FROM (" + m.runs + ") s, LATERAL (" + firstOfRun + ") t" + page
}

// newestKeys returns a query for the seqs of the rows that a merge finds, newest first.
func (t *table[K, R]) newestKeys(d dialect, m merge, w Window) string {
	from, to := w.newestFirst()
	m.table = t.name
	m.key = []string{"seq"}
	m.match.add("t.seq BETWEEN " + m.match.arg(from) + " AND " + m.match.arg(to))
	return d.mergeQuery(m, w.Limit, true)
}

// newestOf returns a page of those rows.
func (t *table[K, R]) newestOf(ctx context.Context, r Reader, m merge, w Window) (Page[R], error) {
	keys := t.newestKeys(r.dialect, m, w)
	among := "seq IN (" + keys + ")"
	if r.postgres {
		// As a join, PostgreSQL could walk the primary key and test each row.
		among = "seq = ANY(ARRAY(" + keys + "))"
	}
	return t.page(ctx, r, w.Limit, r.byPrimaryKey()+"WHERE "+among+" ORDER BY seq DESC", m.match.args...)
}

package store

// dialect has the parts of a query that the two databases spell differently.
type dialect struct {
	postgres bool
}

// in tests a column against a parameter that is a [driver.List].
func (d dialect) in(column, list string) string {
	if d.postgres {
		return column + " = ANY(" + list + ")"
	}
	return column + " IN (SELECT value FROM json_each(" + list + "))"
}

// notIn is the opposite of in.
func (d dialect) notIn(column, list string) string {
	if d.postgres {
		return column + " <> ALL(" + list + ")"
	}
	return column + " NOT IN (SELECT value FROM json_each(" + list + "))"
}

// eachText returns a table, called each, whose column value has the items of a list.
func (d dialect) eachText(list string) string {
	if d.postgres {
		return "unnest(" + list + "::text[]) AS each (value)"
	}
	return "json_each(" + list + ") AS each"
}

// indexedBy follows a table, and names the index that SQLite must use for it. PostgreSQL takes no hints.
func (d dialect) indexedBy(index string) string {
	if d.postgres {
		return " "
	}
	return " INDEXED BY " + index + " "
}

// byPrimaryKey is indexedBy for a table's own key.
func (d dialect) byPrimaryKey() string {
	if d.postgres {
		return " "
	}
	return " NOT INDEXED "
}

// join is an inner join. SQLite keeps the order of the tables only around a CROSS JOIN.
func (d dialect) join() string {
	if d.postgres {
		return " JOIN "
	}
	return " CROSS JOIN "
}

// pinned does for PostgreSQL what indexedBy does, where a query has "column = value" and its rows are in the order of an index that
// starts with that column. Left to itself, PostgreSQL would as soon walk the primary key and hope to meet such rows early. It
// cannot once the order begins with the column, which stays part of the order only if it is compared with an array.
func (d dialect) pinned(column, value, direction string) (term, order string) {
	if d.postgres {
		return column + " = ANY(ARRAY[" + value + "])", column + direction + ", "
	}
	return column + " = " + value, ""
}

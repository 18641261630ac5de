package store

import (
	"strconv"
	"strings"
)

// parameter returns the nth, from 1.
func parameter(n int) string { return "$" + strconv.Itoa(n) }

// parameters returns a list of the first n.
func parameters(n int) string {
	all := make([]string, n)
	for i := range all {
		all[i] = parameter(i + 1)
	}
	return strings.Join(all, ", ")
}

// arguments are those of a query that is put together from the parts that apply.
type arguments struct{ args []any }

// arg adds a value, and returns the parameter that stands for it.
func (a *arguments) arg(value any) string {
	a.args = append(a.args, value)
	return parameter(len(a.args))
}

// where is a WHERE clause of such a query.
type where struct {
	*arguments
	terms []string
}

func newWhere() *where { return &where{arguments: new(arguments)} }

// another returns a further clause of the same query.
func (w *where) another() *where { return &where{arguments: w.arguments} }

func (w *where) add(term string) { w.terms = append(w.terms, term) }

// addIf ends a comparison, such as "day >=", with a value, unless that is empty.
func addIf[T comparable](w *where, comparison string, value T) {
	var empty T
	if value != empty {
		w.add(comparison + " " + w.arg(value))
	}
}

func (w *where) String() string {
	if len(w.terms) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(w.terms, " AND ")
}

// byID finds a row by the two parts of its [ID].
const byID = "WHERE seq = $1 AND salt = $2"

package store

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/support/textfile"
)

var (
	translated sync.Map // a request's form → PostgreSQL's text

	spellings   = strings.NewReplacer(" NOT"+inList, " <> ALL(?)", inList, " = ANY(?)", "CROSS JOIN", "JOIN")
	indexHint   = regexp.MustCompile(`INDEXED BY \w+|NOT INDEXED`)
	placeholder = regexp.MustCompile(`\?\d*`)
	tableName   = regexp.MustCompile(`\b(FROM|JOIN|INTO|UPDATE) ([a-z_]+\(?)`)
)

// forPostgres returns a request as PostgreSQL takes it.
func forPostgres(r request) (query string, args []any) {
	args = make([]any, len(r.args), len(r.args)+2)
	for i, arg := range r.args {
		args[i] = argument(arg)
	}
	type form struct {
		query, weight string
		// A page's size is a parameter. Any other limit is in the text, where the planner sees it.
		rows int
	}
	const paged = 3
	f := form{r.query, r.weight, min(r.rows, paged)}
	if f.rows == paged {
		args = append(args, r.rows)
	}
	if r.weight != "" {
		args = append(args, r.bytes)
	}
	if known, ok := translated.Load(f); ok {
		return known.(string), args
	}
	query = translate(r.query)
	if f.rows == paged {
		query += " LIMIT $" + strconv.Itoa(len(r.args)+1)
	} else if f.rows > 0 {
		query += " LIMIT " + strconv.Itoa(f.rows)
	}
	if r.weight != "" {
		// The sum lags by a row, so that one past the budget shows that there are more.
		query = fmt.Sprintf(`SELECT * FROM (SELECT q.*, coalesce(sum(%s) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING), 0) AS spent
			FROM (%s) q) weighed WHERE spent < $%d`, r.weight, query, len(args))
	}
	translated.Store(f, query)
	return query, args
}

func translate(query string) string {
	query = indexHint.ReplaceAllString(spellings.Replace(query), "")
	// A pooler does not keep a search path, so each table is named with its schema.
	query = tableName.ReplaceAllStringFunc(query, func(use string) string {
		keyword, name, _ := strings.Cut(use, " ")
		if strings.HasSuffix(name, "(") || strings.HasPrefix(name, "pg_") || strings.Contains(query, "WITH RECURSIVE "+name+" ") {
			return use
		}
		return keyword + " ringback." + name
	})
	last := 0
	return placeholder.ReplaceAllStringFunc(query, func(p string) string {
		n, err := strconv.Atoi(p[1:])
		if err != nil {
			n = last + 1
		}
		last = max(last, n)
		return "$" + strconv.Itoa(n)
	})
}

// argument returns a value that stays as it is until it is sent, of a type that pgx encodes directly.
// The services store no text that PostgreSQL refuses, but a caller may ask for it, and must find nothing rather than fail a batch.
func argument(arg any) any {
	switch v := arg.(type) {
	case int64, bool, []byte, []int64, []int32, []bool, [][]byte:
		return arg
	case listed:
		return argument(v.items)
	case []string:
		for i := range v {
			v[i] = textfile.Storable(v[i])
		}
		return v
	}
	v := reflect.Indirect(reflect.ValueOf(arg))
	if v.Kind() == reflect.String {
		return textfile.Storable(v.String())
	}
	return plain(v)
}

// anyText does for SQLite's lists what [textfile.Storable] does.
var anyText = jsontext.AllowInvalidUTF8(true)

// weighedRows passes over the column that a budget adds.
type weighedRows struct{ pgx.Rows }

func (r weighedRows) Scan(fields ...any) error { return r.Rows.Scan(append(fields, nil)...) }

func readAll(all pgx.Rows, r request) (err error) {
	if r.weight != "" {
		err = r.read(weighedRows{all})
	} else {
		err = r.read(all)
	}
	if all.Close(); err != nil {
		return err
	}
	return all.Err()
}

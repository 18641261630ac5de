package servertest

import (
	"database/sql"
	"encoding/hex"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Exec runs a statement on the server's database, for a test that damages it. Tables are written as ringback.NAME.
// The server is stopped meanwhile, since it keeps rows in memory.
func (s *Server) Exec(statement string) {
	s.t.Helper()
	s.Stop()
	defer s.Resume()
	db, statement := s.connect(statement)
	defer db.Close()
	if _, err := db.ExecContext(s.t.Context(), statement); err != nil {
		s.t.Fatal(err)
	}
}

// Numbers is [Server.Exec] for a query that gives one row of n numbers.
func (s *Server) Numbers(query string, n int) []int64 {
	s.t.Helper()
	s.Stop()
	defer s.Resume()
	db, query := s.connect(query)
	defer db.Close()
	numbers := make([]int64, n)
	fields := make([]any, n)
	for i := range numbers {
		fields[i] = &numbers[i]
	}
	if err := db.QueryRowContext(s.t.Context(), query).Scan(fields...); err != nil {
		s.t.Fatal(err)
	}
	return numbers
}

// connect returns the database, and a statement as it takes it.
func (s *Server) connect(statement string) (*sql.DB, string) {
	s.t.Helper()
	driver := "pgx"
	source := s.Config.Database
	if source == "" {
		driver = "sqlite"
		source = filepath.Join(s.Config.Data, "ringback.db")
		statement = strings.ReplaceAll(statement, "ringback.", "")
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		s.t.Fatal(err)
	}
	return db, statement
}

// Stores reports whether a text can be read from the database: from SQLite's files, or from any of PostgreSQL's rows.
func (s *Server) Stores(text string) bool {
	s.t.Helper()
	if s.Config.Database != "" {
		return s.inRows(text)
	}
	for _, name := range []string{"ringback.db", "ringback.db-wal"} {
		// Another process reads them, since closing a file here would drop this one's locks on it.
		if exec.CommandContext(s.t.Context(), "grep", "-qsF", text, filepath.Join(s.Config.Data, name)).Run() == nil {
			return true
		}
	}
	return false
}

func (s *Server) inRows(text string) (found bool) {
	s.t.Helper()
	ctx := s.t.Context()
	conn, err := pgx.Connect(ctx, s.Config.Database)
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, "SELECT tablename FROM pg_tables WHERE schemaname = 'ringback'") // CollectRows reports its error
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := 0; i < len(tables) && err == nil && !found; i++ {
		err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM ringback."+tables[i]+" t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0)",
			text, hex.EncodeToString([]byte(text))).Scan(&found)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return found
}

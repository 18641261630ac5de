package throwaway

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres is a running PostgreSQL server.
type Postgres struct {
	folder  *folder
	command []string
	port    string
	server  *tether
}

// StartPostgres starts a new server, with settings such as "fsync=off".
func StartPostgres(settings ...string) (*Postgres, error) {
	return startPostgres(settings, "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C")
}

// findPostgres takes the version whose programs are in RINGBACK_TEST_POSTGRES, or else Debian's.
func findPostgres(program string) (string, error) {
	if folder := os.Getenv("RINGBACK_TEST_POSTGRES"); folder != "" {
		return exec.LookPath(filepath.Join(folder, program))
	}
	return find(program, "apt-get install postgresql", "/usr/lib/postgresql/*/bin")
}

// startPostgres starts a server on the files that one of PostgreSQL's programs makes.
func startPostgres(settings []string, program string, args ...string) (p *Postgres, err error) {
	path, err := findPostgres(program)
	if err != nil {
		return nil, err
	}
	p = new(Postgres)
	p.folder, err = newFolder()
	if err != nil {
		return nil, err
	}
	p.port, err = FreePort()
	if err != nil {
		return nil, err
	}
	command := append(unprivileged(path, "--pgdata=data", "--no-sync"), args...)
	cmd := exec.CommandContext(context.Background(), command[0], command[1:]...)
	cmd.Dir = p.folder.path
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", program, err, out)
	}
	p.command = unprivileged(filepath.Join(filepath.Dir(path), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "")
	for _, s := range settings {
		p.command = append(p.command, "-c", s)
	}
	return p, p.Resume()
}

// Crash ends the server at once, with no checkpoint.
func (p *Postgres) Crash() { p.server.end() }

// Resume starts it again.
func (p *Postgres) Resume() (err error) {
	p.server, err = p.folder.serve("QUIT", func() error { return Exec(p.url("postgres"), "SELECT 1") }, p.command...)
	return err
}

// Close ends the server and removes its files.
func (p *Postgres) Close() {
	p.Crash()
	p.folder.remover.end()
}

func (p *Postgres) url(database string) string {
	return "postgres://postgres@127.0.0.1:" + p.port + "/" + database + "?sslmode=disable"
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase() (string, error) {
	name := "t" + strings.ToLower(rand.Text())
	return p.url(name), Exec(p.url("postgres"), "CREATE DATABASE "+name)
}

// Exec runs statements on a connection of their own.
func Exec(url, statements string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

// OwnPostgres starts a server for one test.
func OwnPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	skipIfShort(t, "PostgreSQL")
	p, err := StartPostgres(settings...)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// The zone shows that no time depends on the database's.
var sharedPostgres = sync.OnceValues(func() (*Postgres, error) {
	return StartPostgres("fsync=off", "max_connections=300", "timezone=Asia/Bangkok")
})

// Database returns the URL of an empty database, on a server that a package's tests share.
func Database(t testing.TB) string {
	t.Helper()
	if !postgresChosen() {
		skipIfShort(t, "PostgreSQL")
	}
	p, err := sharedPostgres()
	must(t, err)
	url, err := p.NewDatabase()
	must(t, err)
	return url
}

// ChosenDatabase is [Database] if RINGBACK_TEST_DATABASE is "postgres", and otherwise "" for SQLite.
func ChosenDatabase(t testing.TB) string {
	t.Helper()
	if !postgresChosen() {
		return ""
	}
	return Database(t)
}

func postgresChosen() bool { return os.Getenv("RINGBACK_TEST_DATABASE") == "postgres" }

// Pooled returns a database's URL by way of a PgBouncer in transaction mode, with settings such as "default_pool_size = 2".
func Pooled(t testing.TB, database string, settings ...string) string {
	t.Helper()
	pgbouncer, err := find("pgbouncer", "apt-get install pgbouncer", "/usr/sbin")
	must(t, err)
	f, err := newFolder()
	must(t, err)
	t.Cleanup(f.remover.end)
	u, err := url.Parse(database)
	must(t, err)
	port, err := FreePort()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(f.path, "pgbouncer.ini"), fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
%s
`, u.Port(), port, strings.Join(settings, "\n")), 0o644))
	u.Host = "127.0.0.1:" + port
	ready := func() error { return Exec(u.String(), "SELECT 1") }
	server, err := f.serve("KILL", ready, unprivileged(pgbouncer, "pgbouncer.ini")...)
	must(t, err)
	t.Cleanup(server.end)
	return u.String()
}

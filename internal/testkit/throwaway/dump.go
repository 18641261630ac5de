package throwaway

import (
	"os/exec"
	"strings"
	"testing"
)

// Dump returns a database as pg_dump's plain SQL.
func Dump(t testing.TB, database string) string {
	t.Helper()
	return runClient(t, "", "pg_dump", "--no-owner", "--dbname="+database)
}

// Load runs a dump in a database.
func Load(t testing.TB, database, dump string) {
	t.Helper()
	runClient(t, dump, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--dbname="+database)
}

func runClient(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	path, err := findPostgres(program)
	must(t, err)
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, &complaints)
	}
	return string(out)
}

// BaseBackup recovers a second server from this one's files and log as they are now, and returns a database's URL there.
func (p *Postgres) BaseBackup(t testing.TB, database string) string {
	t.Helper()
	recovered, err := startPostgres([]string{"fsync=off"}, "pg_basebackup", "--checkpoint=fast", "--dbname="+database)
	must(t, err)
	t.Cleanup(recovered.Close)
	return strings.Replace(database, ":"+p.port+"/", ":"+recovered.port+"/", 1)
}

// Standby starts a synchronous standby of this server, and returns a database's URL there.
func (p *Postgres) Standby(t testing.TB, database string) string {
	t.Helper()
	standby, err := startPostgres([]string{"fsync=off", "wal_retrieve_retry_interval=100ms"}, "pg_basebackup", "--checkpoint=fast", "--write-recovery-conf", "--dbname="+database)
	must(t, err)
	t.Cleanup(standby.Close)
	must(t, Exec(database, "ALTER SYSTEM SET synchronous_standby_names = '*'"))
	must(t, Exec(database, "SELECT pg_reload_conf()"))
	return strings.Replace(database, ":"+p.port+"/", ":"+standby.port+"/", 1)
}

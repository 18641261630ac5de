package data_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

const otherKey = "another encryption key, which nobody has seen"

// connect opens either database for plain SQL.
func connect(t *testing.T, places config.Places) *sql.DB {
	driver, address := "sqlite", filepath.Join(places.Data, "ringback.db")+"?_pragma=busy_timeout(10000)"
	if places.Database != "" {
		driver, address = "pgx", places.Database+"&search_path=ringback"
	}
	db, err := sql.Open(driver, address)
	check(t, err)
	return db
}

func queryAll[T any](t *testing.T, places config.Places, query string) (all []T) {
	t.Helper()
	db := connect(t, places)
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var v T
		check(t, rows.Scan(&v))
		all = append(all, v)
	}
	check(t, rows.Err())
	return all
}

func queryOne[T any](t *testing.T, places config.Places, query string) T {
	t.Helper()
	return queryAll[T](t, places, query)[0]
}

func execute(t *testing.T, places config.Places, statement string, args ...any) {
	t.Helper()
	db := connect(t, places)
	defer db.Close()
	_, err := db.ExecContext(t.Context(), statement, args...)
	check(t, err)
}

// blobColumns asks the database for them, as table.column.
func blobColumns(t *testing.T, places config.Places) []string {
	if places.Database != "" {
		return queryAll[string](t, places, "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'ringback' AND data_type = 'bytea'")
	}
	return queryAll[string](t, places, "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'BLOB'")
}

// sealedWith returns the values in any blob column that open with a key, by column.
func sealedWith(t *testing.T, places config.Places, key string) map[string][][]byte {
	box, err := seal.New(key)
	check(t, err)
	found := map[string][][]byte{}
	for _, column := range blobColumns(t, places) {
		table, _, _ := strings.Cut(column, ".")
		for _, value := range queryAll[[]byte](t, places, "SELECT "+column+" FROM "+table) {
			if _, err := seal.Open[any](box, value); !errors.Is(err, seal.ErrWrongKey) {
				found[column] = append(found[column], value)
			}
		}
	}
	return found
}

// neverSealed are the blob columns that hold no secrets. The test's data must have a sealed value in each of the others.
var neverSealed = []string{
	"keys.hash", "jobs.lease_hash", "jobs.input", "jobs.step_input", "jobs.metadata", "jobs.result", "accounts.queues", "files.data", "contracts.source",
	"event_types.example", "event_types.schema", "events.skipped", "events.data", "replays.filter", "change_log.body",
	"job_tokens.hash", "job_tokens.key_hash", "job_tokens.metadata", "job_tokens.input",
}

func TestAfterARekeyNothingOpensWithTheOldKeyAndTheWorkIsFinished(t *testing.T) {
	t.Parallel()
	rekey := func(t *testing.T, places config.Places, told notes) {
		startAndStop(t, places)
		// A server would seal the old URLs, but would also do the work that has to be left for after the rekey.
		box, err := seal.New(releasedKey)
		check(t, err)
		url, err := seal.Value(box, customerURL)
		check(t, err)
		execute(t, places, "UPDATE deliveries SET url = '', sealed_url = $1", url)
		execute(t, places, `INSERT INTO job_tokens (seq, salt, hash, key_hash, account, queue, jobs, used, uploads, max_file_size, expires, callback)
			VALUES (1, 1, $1, $1, 'acme', 'default', 1, 0, 0, -1, 1, $2)`, []byte("hash"), url)

		before := sealedWith(t, places, releasedKey)
		total := 0
		for _, column := range blobColumns(t, places) {
			total += len(before[column])
			if len(before[column]) == 0 && !slices.Contains(neverSealed, column) {
				t.Errorf("%s has no sealed value; give it one in this test, or list it in neverSealed", column)
			}
		}
		done, err := data.Rekey(t.Context(), places, releasedKey, otherKey)
		check(t, err)
		if done != (data.Rekeyed{Changed: int64(total)}) {
			t.Errorf("of %d values: %+v", total, done)
		}
		for column := range sealedWith(t, places, releasedKey) {
			t.Errorf("%s still opens with the old key", column)
		}
		wantStartRefused(t, places, "this is not the key")
		again, err := data.Rekey(t.Context(), places, releasedKey, otherKey)
		if err != nil || again != (data.Rekeyed{}) {
			t.Errorf("a second run gave %+v, %v", again, err)
		}
		_, err = data.Rekey(t.Context(), places, otherKey, releasedKey)
		check(t, err)
		finishReleased(t, places, told)
	}
	eachReleased(t, "data/ringback.db", func(t *testing.T, dir string, told notes) { rekey(t, config.Places{Data: copyFolder(t, dir)}, told) })
	eachReleased(t, dumpFile, func(t *testing.T, dir string, told notes) { rekey(t, loadReleased(t, dir), told) })
}

func storedKey(t *testing.T, dir string) string {
	key, err := os.ReadFile(filepath.Join(dir, "encryption.key"))
	check(t, err)
	return strings.TrimSpace(string(key))
}

// withDeletedSecrets leaves a folder with a generated key, and returns all that was ever sealed in it.
func withDeletedSecrets(t *testing.T) (s *servertest.Server, sealed [][]byte) {
	s = servertest.Start(t, servertest.SQLite)
	acme := s.Account("acme", `{}`)
	for i := range 40 {
		acme.Do("POST /v1/jobs", `{"input":"`+strings.Repeat("x", 100*i)+`"}`, "Idempotency-Key", fmt.Sprint(i)).Want(http.StatusAccepted)
	}
	s.Stop()
	for _, values := range sealedWith(t, s.Config.Places, storedKey(t, s.Config.Data)) {
		sealed = append(sealed, values...)
	}
	execute(t, s.Config.Places, "DELETE FROM receipts WHERE key > '2'")
	return s, sealed
}

// leftIn counts the values whose nonce is anywhere in a database's file or log.
func leftIn(t *testing.T, dir string, sealed [][]byte) (n int) {
	paths, err := filepath.Glob(filepath.Join(dir, "ringback.db*"))
	check(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		for _, value := range sealed {
			if bytes.Contains(content, value[:24]) {
				n++
			}
		}
	}
	return n
}

func TestARekeyReplacesAGeneratedKeyAndLeavesNoOldCiphertext(t *testing.T) {
	t.Parallel()
	s, sealed := withDeletedSecrets(t)
	oldKey, adminKey := storedKey(t, s.Config.Data), s.Key
	// While another connection is open, SQLite does not remove its log.
	idle := connect(t, s.Config.Places)
	defer idle.Close()
	_, err := idle.ExecContext(t.Context(), "UPDATE accounts SET name = 'logged'")
	check(t, err)

	_, err = data.Rekey(t.Context(), s.Config.Places, "", "")
	check(t, err)
	if n := leftIn(t, s.Config.Data, sealed); n > 0 || storedKey(t, s.Config.Data) == oldKey {
		t.Errorf("%d old values are left, or the key is the same", n)
	}
	s.Resume()
	s.As(adminKey).Do("GET /v1/accounts/acme/secret", "").Want(http.StatusOK)
}

func TestARekeyToAGivenKeyRemovesTheGeneratedOne(t *testing.T) {
	t.Parallel()
	s, _ := withDeletedSecrets(t)
	for range 2 {
		_, err := data.Rekey(t.Context(), s.Config.Places, "", otherKey)
		check(t, err)
	}
	if data.EncryptionKeyPath(s.Config.Data) != "" {
		t.Error("a key is in the folder")
	}
	s.Config.EncryptionKey = otherKey
	s.Resume()
	s.Do("GET /v1/accounts/acme/secret", "").Want(http.StatusOK)
}

func TestARekeyOfManyValuesIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, withOwnKey)
	s.Stop()
	places := s.Config.Places
	box, err := seal.New(releasedKey)
	check(t, err)
	// The small values fill several pages by their number, and the large ones by their size.
	const small, large = 600, 12
	add := func(first, last, size int) {
		sealed, err := seal.Value(box, strings.Repeat("x", size))
		check(t, err)
		execute(t, places, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO rejections (seq, salt, source, reason, message) SELECT i, 0, '', '', $1 FROM n`, first, last), sealed)
	}
	add(1, small, 10)
	add(small+1, small+large, 1<<20)
	execute(t, places, "INSERT INTO rejections (seq, salt, source, reason, message) VALUES (9999, 0, '', '', $1)", []byte("damaged"))
	wantSealedWith := func(key string) {
		t.Helper()
		found := sealedWith(t, places, key)
		if len(found["rejections.message"]) != small+large || len(found["installation.key_check"]) != 1 {
			t.Fatalf("%d messages have the key %q", len(found["rejections.message"]), key)
		}
	}

	_, err = data.Rekey(t.Context(), places, "a key that was never this database's", otherKey)
	wantError(t, err, "this is not the key")
	execute(t, places, "ALTER TABLE rejections RENAME message TO hidden")
	_, err = data.Rekey(t.Context(), places, releasedKey, otherKey)
	wantError(t, err, "message")
	execute(t, places, "ALTER TABLE rejections RENAME hidden TO message")
	wantSealedWith(releasedKey)

	done, err := data.Rekey(t.Context(), places, releasedKey, otherKey)
	if err != nil || done.Damaged != 1 {
		t.Fatalf("the rekey gave %+v, %v", done, err)
	}
	wantSealedWith(otherKey)
}

func TestARekeyIsRefusedWhileAServerRuns(t *testing.T) {
	t.Parallel()
	for words, database := range map[string]servertest.Option{"another Ringback is using": servertest.SQLite, "stop every node": servertest.Postgres} {
		s := servertest.Start(t, database, withOwnKey)
		_, err := data.Rekey(t.Context(), s.Config.Places, releasedKey, otherKey)
		wantError(t, err, words)
		s.Restart()
	}
}

func TestARekeyEndsTheDerivedAdminKeyWhereverItWasWritten(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Postgres, withOwnKey, inFolder(t))
	other := s.Join(func(node *servertest.Server) { node.Config.Data = t.TempDir() })
	oldAdminKey := s.Key
	s.Stop()
	other.Stop()
	_, err := data.Rekey(t.Context(), config.Places{Data: t.TempDir(), Database: s.Config.Database}, releasedKey, otherKey)
	check(t, err)
	restored := byBackup(t, s)
	for _, node := range []*servertest.Server{s, other} {
		node.Config.EncryptionKey = otherKey
		node.Resume()
		node.As(oldAdminKey).Do("GET /v1/accounts", "").Want(http.StatusUnauthorized)
		node.As(s.Key).Do("GET /v1/accounts", "").Want(http.StatusOK)
	}
	restore(t, s, restored.Data).As(oldAdminKey).Do("GET /v1/accounts", "").Want(http.StatusUnauthorized)
}

func TestANodeThatWasCutOffDuringARekeyWritesNothingWithTheOldKey(t *testing.T) {
	t.Parallel()
	places := config.Places{Data: t.TempDir(), Database: throwaway.Database(t)}
	link := servertest.NewLink(t, places.Database)
	s := servertest.Start(t, withOwnKey, func(s *servertest.Server) {
		s.Config.Database = link.URL
		s.Config.NodeLease = time.Second
	})
	link.Cut()
	servertest.Eventually(t, "the rekey, once the node's lease has run out", func() bool {
		_, err := data.Rekey(t.Context(), places, releasedKey, otherKey)
		return err == nil
	})
	link.Mend()
	servertest.Eventually(t, "the node to join again", func() bool { return queryOne[int64](t, places, "SELECT count(*) FROM nodes") == 1 })
	servertest.Eventually(t, "the node to give up its lease", func() bool {
		s.Do("PUT /v1/accounts/acme", `{}`).Want(http.StatusServiceUnavailable)
		return queryOne[int64](t, places, "SELECT count(*) FROM nodes WHERE expires > clock_timestamp()") == 0
	})
	for column := range sealedWith(t, places, releasedKey) {
		t.Errorf("%s opens with the old key", column)
	}
}

func TestAStartMendsARekeyThatCrashed(t *testing.T) {
	t.Parallel()
	// These are the steps of a rekey with a generated key. A crash leaves the first few of them done.
	steps := []func(t *testing.T, dir string){
		func(t *testing.T, dir string) { check(t, os.WriteFile(filepath.Join(dir, "rekeying"), nil, 0o600)) },
		func(t *testing.T, dir string) {
			check(t, os.WriteFile(filepath.Join(dir, "encryption.key.new"), []byte(otherKey), 0o600))
		},
		func(t *testing.T, dir string) { check(t, data.Reseal(t.Context(), dir, storedKey(t, dir), otherKey)) },
		func(t *testing.T, dir string) {
			check(t, os.Rename(filepath.Join(dir, "encryption.key.new"), filepath.Join(dir, "encryption.key")))
		},
	}
	const commit = 2
	for last := range steps {
		t.Run(fmt.Sprint(last), func(t *testing.T) {
			t.Parallel()
			s, sealed := withDeletedSecrets(t)
			for _, step := range steps[:last+1] {
				step(t, s.Config.Data)
			}
			if leftIn(t, s.Config.Data, sealed) == 0 {
				t.Fatal("the crash has left nothing to clear")
			}
			backup := byBackup(t, s)
			restore(t, s, backup.Data).Do("GET /v1/accounts/acme/secret", "").Want(http.StatusOK)
			s.Resume()
			s.Do("GET /v1/accounts/acme/secret", "").Want(http.StatusOK)
			s.Stop()
			changed := storedKey(t, s.Config.Data) == otherKey
			if changed != (last >= commit) || changed && leftIn(t, s.Config.Data, sealed) > 0 {
				t.Errorf("the key has changed: %t; old values: %d", changed, leftIn(t, s.Config.Data, sealed))
			}
		})
	}
}

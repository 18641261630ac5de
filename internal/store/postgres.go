package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// postgres is a database that any number of nodes share. All that Ringback keeps there is in the schema ringback.
type postgres struct {
	store  *Store
	config *pgxpool.Config
	// The writer and the heartbeat have a connection each, so that neither waits for readers or for the other.
	readers, writes, beats *pgxpool.Pool
	// pooled says that a connection pooler is in between, which keeps nothing from one transaction to the next.
	pooled bool

	member atomic.Pointer[member]
	// unannounced holds a value while the other nodes have not been told of an entry of the change log.
	unannounced chan struct{}
	stop        context.CancelFunc
	background  sync.WaitGroup
}

// lockSpace sets Ringback's advisory locks apart from the application's.
const lockSpace = "1919250283"

// OpenPostgres connects to the database at a postgres:// URL, migrates it as needed, and joins its nodes.
func OpenPostgres(ctx context.Context, url string, o Options) (*Store, error) {
	db, err := connectPostgres(ctx, url, o.NodeLease)
	if err != nil {
		return nil, err
	}
	s := newStore(o)
	db.store = s
	if err := db.beat(ctx, true); err != nil {
		db.disconnect()
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	db.stop, db.unannounced = stop, make(chan struct{}, 1)
	s.start(db, &keyCheckedSession{postgresSession: &postgresSession{db: db}}, true)
	db.background.Go(func() { db.keepBeating(running) })
	db.background.Go(func() { db.followChanges(running) })
	db.background.Go(func() { db.announceChanges(running) })
	return s, nil
}

func parsePostgres(url string) (*pgxpool.Config, error) {
	pool, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config := pool.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "ringback")
	config.RuntimeParams["client_encoding"] = "UTF8"
	// pgx's default is a connection for each core, and its pool does not tell whether the URL has named a size.
	plain, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if plain.RuntimeParams["pool_max_conns"] == "" || pool.MaxConns < readConnections {
		pool.MaxConns = readConnections
	}
	return pool, nil
}

// connectPostgres returns a database in the latest format. oldNodesEnd is how long an earlier release's nodes get to go away.
func connectPostgres(ctx context.Context, url string, oldNodesEnd time.Duration) (db *postgres, err error) {
	db = new(postgres)
	if db.config, err = parsePostgres(url); err != nil {
		return nil, err
	}
	if err = db.connect(ctx); err == nil {
		err = db.migrate(ctx, oldNodesEnd)
	}
	if err != nil {
		db.disconnect()
		return nil, explainStart(err)
	}
	return db, nil
}

// explainStart makes one line of the errors that a wrong URL or a missing right gives.
func explainStart(err error) error {
	const insufficientPrivilege, undefinedTable = "42501", "42P01"
	e, refused := errors.AsType[*pgconn.PgError](err)
	_, unreached := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case refused && e.Code == insufficientPrivilege:
		return fmt.Errorf("%s; let its role create a schema, or run: CREATE SCHEMA ringback AUTHORIZATION the_role", e.Message)
	case refused && e.Code == undefinedTable:
		return errors.New("no server has run on it")
	case unreached: // it has a line for each try, with TLS and without
		return errors.New(strings.TrimSpace(err.Error()[strings.LastIndex(err.Error(), "\n")+1:]))
	}
	return err
}

func (db *postgres) connect(ctx context.Context) error {
	config := db.config.ConnConfig
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	probe, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer probe.Close(ctx)
	if encoding := probe.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s, which cannot hold all text; use a database made with: CREATE DATABASE ringback ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	config.OnPgError = db.keepsConnection
	// A pooler makes up the process id that it tells its client.
	var pid uint32
	if err := probe.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
		return err
	}
	if db.pooled = pid != probe.PgConn().PID(); db.pooled {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	} else {
		db.config.AfterConnect = applying(byIndex("false") + planning("force_custom_plan"))
	}
	single := db.config.Copy()
	single.MaxConns, single.MinConns = 1, 0
	if !db.pooled {
		single.AfterConnect = applying(byIndex("false") + planning("force_generic_plan"))
	}
	for pool, config := range map[**pgxpool.Pool]*pgxpool.Config{&db.readers: db.config, &db.writes: single, &db.beats: single.Copy()} {
		if *pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
			return err
		}
	}
	return nil
}

const readOnlyTransaction = "25006"

// keepsConnection reports whether a connection outlives an error. One to a server that has
// become a standby does not, nor do the readers', so that new ones look for the primary.
func (db *postgres) keepsConnection(_ *pgconn.PgConn, err *pgconn.PgError) bool {
	if err.Code == readOnlyTransaction {
		db.readers.Reset()
		return false
	}
	return err.SeverityUnlocalized != "FATAL"
}

// migrationPoll is how often a node looks whether it may migrate yet.
const migrationPoll = 100 * time.Millisecond

var (
	errMigrating = errors.New("another node is migrating the database")
	errOldNodes  = errors.New("nodes of an earlier release are running on it, and this release must change its format; stop them all, and then start this one")
)

// migrate brings the database to the latest format. It holds no connection while it waits,
// since behind a small pooler the waiting nodes would leave none for the one that migrates.
func (db *postgres) migrate(ctx context.Context, oldNodesEnd time.Duration) error {
	deadline := time.Now().Add(oldNodesEnd)
	for {
		// A node that was killed just now has a live lease until the deadline, so the last look comes after it.
		lastLook := time.Now().After(deadline)
		err := pgx.BeginTxFunc(ctx, db.writes, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error { return db.tryMigrate(ctx, tx) })
		again := errors.Is(err, errMigrating) || errors.Is(err, errOldNodes) && !lastLook
		if !again {
			return err
		}
		if err := wait.For(ctx, migrationPoll); err != nil {
			return err
		}
	}
}

// tryMigrate holds a transaction's lock meanwhile, since goose's own is a session's, which a pooler does not keep.
func (db *postgres) tryMigrate(ctx context.Context, tx pgx.Tx) error {
	var locked bool
	err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock("+lockSpace+", -1)").Scan(&locked)
	if err != nil {
		return err
	}
	if !locked {
		return errMigrating
	}
	stored, err := storedFormat(ctx, tx)
	if err != nil {
		return err
	}
	if stored >= latestFormat() {
		return checkFormat(stored)
	}
	if stored > 0 {
		// The table is read in a transaction of its own, since a lock on it in tx would block the migration.
		var live bool
		err := db.readers.QueryRow(ctx, anyLiveNode).Scan(&live)
		if err != nil {
			return err
		}
		if live {
			return errOldNodes
		}
	}
	// IF NOT EXISTS would need the right to create one even where the operator has.
	_, err = db.readers.Exec(ctx, "DO $$ BEGIN IF to_regnamespace('ringback') IS NULL THEN CREATE SCHEMA ringback; END IF; END $$")
	if err != nil {
		return err
	}
	plain := stdlib.OpenDBFromPool(db.readers)
	defer plain.Close()
	return migrate(ctx, plain, goose.DialectPostgres, "postgres", versionTable)
}

const (
	versionTable = "ringback." + goose.DefaultTablename
	anyLiveNode  = "SELECT EXISTS (SELECT FROM ringback.nodes WHERE expires >= clock_timestamp())"
)

// storedFormat returns 0 for a database that no node has run on.
func storedFormat(ctx context.Context, tx pgx.Tx) (format int64, err error) {
	var exists bool
	err = tx.QueryRow(ctx, "SELECT to_regclass('"+versionTable+"') IS NOT NULL").Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = tx.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+versionTable).Scan(&format)
	return format, err
}

// patience is how long an exchange may take: more than it takes to get rid of a node that holds a lock.
func (db *postgres) patience() time.Duration { return db.store.options.NodeLease + 10*time.Second }

func (db *postgres) read(ctx context.Context, r request) error {
	patient, cancel := context.WithTimeout(ctx, db.patience())
	defer cancel()
	var b pgx.Batch
	if r.hot {
		b.Queue("SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_sort', 'off', true)")
	}
	query, args := forPostgres(r)
	b.Queue(query, args...).Query(func(rows pgx.Rows) error { return readAll(rows, r) })
	err := db.readers.SendBatch(patient, &b).Close()
	if err != nil && !refused(err) && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
	}
	return err
}

// refused reports whether the database is there, and has turned down a statement.
func refused(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR" && e.Code != readOnlyTransaction
}

func (db *postgres) close() error {
	db.stop()
	db.background.Wait()
	db.leave()
	db.disconnect()
	return nil
}

func (db *postgres) disconnect() {
	for _, pool := range []*pgxpool.Pool{db.readers, db.writes, db.beats} {
		if pool != nil {
			pool.Close()
		}
	}
}

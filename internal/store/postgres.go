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

	"github.com/ringback-dev/ringback/internal/problem"
)

// postgres is a database that any number of nodes share. All that Ringback keeps there is in the schema ringback.
type postgres struct {
	store  *Store
	config *pgxpool.Config
	// The writer and the heartbeat have a connection each, so that neither waits for readers or for the other.
	readers, writes, beats *pgxpool.Pool
	// pooled says that a connection pooler is in between, which keeps nothing from one transaction to the next.
	pooled bool

	seat atomic.Pointer[seat]
	// newsLeft holds a value while the other nodes have not been told of some news.
	newsLeft   chan struct{}
	stop       context.CancelFunc
	background sync.WaitGroup
}

// lockSpace sets Ringback's advisory locks apart from the application's.
const lockSpace = "1919250283"

// OpenPostgres connects to the database at a postgres:// URL, migrates it as needed, and joins its nodes.
func OpenPostgres(ctx context.Context, url string, o Options) (*Store, error) {
	db, err := connectPostgres(ctx, url)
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
	db.stop, db.newsLeft = stop, make(chan struct{}, 1)
	s.start(db, &postgresSession{db: db}, true)
	db.background.Go(func() { db.keepBeating(running) })
	db.background.Go(func() { db.keepHearing(running) })
	db.background.Go(func() { db.keepTelling(running) })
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
	return pool, nil
}

// connectPostgres returns a database in the latest format.
func connectPostgres(ctx context.Context, url string) (db *postgres, err error) {
	db = new(postgres)
	if db.config, err = parsePostgres(url); err != nil {
		return nil, err
	}
	if err = db.connect(ctx); err == nil {
		err = db.migrate(ctx)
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
	probe, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer probe.Close(ctx)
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
	db.config.MaxConns = max(db.config.MaxConns, readConnections)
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

// migrate holds a transaction's lock meanwhile, since goose's own is a session's, which a pooler does not keep.
func (db *postgres) migrate(ctx context.Context) error {
	return pgx.BeginFunc(ctx, db.writes, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock("+lockSpace+", -1)"); err != nil {
			return err
		}
		// IF NOT EXISTS would need the right to create one even where the operator has.
		_, err := db.readers.Exec(ctx, "DO $$ BEGIN IF to_regnamespace('ringback') IS NULL THEN CREATE SCHEMA ringback; END IF; END $$")
		if err != nil {
			return err
		}
		plain := stdlib.OpenDBFromPool(db.readers)
		defer plain.Close()
		return migrate(ctx, plain, goose.DialectPostgres, "postgres", "ringback."+goose.DefaultTablename)
	})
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
	return ok && e.SeverityUnlocalized == "ERROR"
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

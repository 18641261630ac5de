package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Pools are the connections to a database in the latest format.
type Pools struct {
	// The writer and the heartbeat have a connection each, so that neither waits for readers or for the other.
	Readers, Writes, beats *pgxpool.Pool
	config                 *pgxpool.Config
	// pooled says that a connection pooler is in between, which keeps nothing from one transaction to the next.
	pooled bool
}

// Connect migrates the database as needed, and does not join its nodes. oldNodesEnd is how long an earlier release's nodes get to go away.
func Connect(ctx context.Context, url string, oldNodesEnd time.Duration) (*Pools, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	p := &Pools{config: config}
	err = p.connect(ctx)
	if err == nil {
		err = p.migrate(ctx, oldNodesEnd)
	}
	if err != nil {
		p.Close()
		return nil, ExplainStart(err)
	}
	return p, nil
}

// ConnectPlain connects to a database in the format that it has, in a way that works through a pooler too.
func ConnectPlain(url string) (*sql.DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return stdlib.OpenDB(*config.ConnConfig), nil
}

func parseURL(url string) (*pgxpool.Config, error) {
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
	if plain.RuntimeParams["pool_max_conns"] == "" || pool.MaxConns < driver.ReadConnections {
		pool.MaxConns = driver.ReadConnections
	}
	return pool, nil
}

// ExplainStart makes one line of the errors that a wrong URL or a missing right gives.
func ExplainStart(err error) error {
	const insufficientPrivilege, undefinedTable = "42501", "42P01"
	e, refused := errors.AsType[*pgconn.PgError](err)
	_, unreached := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case refused && e.Code == insufficientPrivilege:
		return fmt.Errorf("%s; let its role create a schema, or run: CREATE SCHEMA ringback AUTHORIZATION the_role", e.Message)
	case refused && e.Code == undefinedTable:
		return errors.New("no server has run on it")
	case unreached: // it has a line for each try, with TLS and without
		text := err.Error()
		lastLine := text[strings.LastIndex(text, "\n")+1:]
		return errors.New(strings.TrimSpace(lastLine))
	}
	return err
}

func (p *Pools) connect(ctx context.Context) (err error) {
	config := p.config.ConnConfig
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	p.pooled, err = probe(ctx, config)
	if err != nil {
		return err
	}
	config.OnPgError = p.keepsConnection
	if p.pooled {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	single := p.config.Copy()
	single.MaxConns = 1
	single.MinConns = 0
	if !p.pooled {
		p.config.AfterConnect = applying(byIndex("false") + planning("force_custom_plan"))
		single.AfterConnect = applying(byIndex("false") + planning("force_generic_plan"))
	}
	ctx = context.WithoutCancel(ctx)
	p.Readers, err = pgxpool.NewWithConfig(ctx, p.config)
	if err != nil {
		return err
	}
	p.beats, err = pgxpool.NewWithConfig(ctx, single.Copy())
	if err != nil {
		return err
	}
	p.Writes, err = pgxpool.NewWithConfig(ctx, single)
	return err
}

// probe checks the database's encoding, and reports whether a pooler is in between.
func probe(ctx context.Context, config *pgx.ConnConfig) (pooled bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return false, fmt.Errorf("its encoding is %s, which cannot hold all text; use a database made with: CREATE DATABASE ringback ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	// A pooler makes up the process id that it tells its client.
	var pid uint32
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

const readOnlyTransaction = "25006"

// keepsConnection reports whether a connection outlives an error. One to a server that has
// become a standby does not, nor do the readers', so that new ones look for the primary.
func (p *Pools) keepsConnection(_ *pgconn.PgConn, err *pgconn.PgError) bool {
	if err.Code == readOnlyTransaction {
		p.Readers.Reset()
		return false
	}
	return err.SeverityUnlocalized != "FATAL"
}

// Close closes all connections.
func (p *Pools) Close() {
	for _, pool := range []*pgxpool.Pool{p.Readers, p.Writes, p.beats} {
		if pool != nil {
			pool.Close()
		}
	}
}

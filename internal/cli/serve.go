package cli

import (
	"context"
	"reflect"
	"runtime"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/worker"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

type serveCmd struct {
	configFlag
	commandFlags
	intakeFlags
	logFlags
	Server config.Server `embed:""`
}

func (c *serveCmd) Run(ctx context.Context, con console, given settings) error {
	confine.HideArguments()
	cfg, err := c.settings(given)
	if err != nil {
		return err
	}
	srv, err := server.Open(ctx, cfg, server.Options{Log: c.logger(con.err)})
	if err != nil {
		return err
	}
	// The collector runs whenever the heap has doubled, which for one this small is all the time.
	// Untouched pages take no memory, and unlike a higher GOGC they do not multiply a large heap.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	return srv.Run(ctx)
}

// settings returns the server's settings, checked before anything is made on disk.
func (c *serveCmd) settings(given settings) (cfg config.Server, err error) {
	cfg = c.Server
	cfg.Queues = given.queues
	q, err := c.commandFlags.over(cfg.Queues[config.DefaultQueue])
	if err != nil {
		return cfg, err
	}
	q, err = c.intakeFlags.over(q)
	if err != nil {
		return cfg, usageError{err}
	}
	// A default queue of which nothing is said takes no jobs while only other queues have workers.
	if !reflect.ValueOf(q).IsZero() {
		cfg.Queues[config.DefaultQueue] = q
	}
	err = cfg.Check()
	if err != nil {
		return cfg, usageError{err}
	}
	cfg.Secrets = append(cfg.SecretPaths(), given.secretPaths(c.Config)...)
	return cfg, worker.CheckConfinement(cfg.Queues, cfg.Confinement)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/worker"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

type workCmd struct {
	urlFlag
	Key                string `placeholder:"KEY" help:"A worker or admin key."`
	Queue              string `placeholder:"NAME" help:"The queue to work: default, or with no command each queue that has one in --config."`
	Workers            int    `default:"${cpus}" help:"Jobs to run at once."`
	config.Confinement `embed:""`
	configFlag
	commandFlags
	logFlags
}

func (c *workCmd) Run(ctx context.Context, con console, given settings) error {
	confine.HideArguments()
	c.Secrets = given.secretPaths(c.Config)
	queues, err := c.queues(given)
	if err != nil {
		return err
	}
	if strings.TrimSpace(c.Key) == "" {
		return errors.New("give a worker or admin key with --key or RINGBACK_KEY")
	}
	api, err := c.connect(c.Key)
	if err != nil {
		return err
	}
	defer api.Close()
	// A running worker waits for its server, but at the start silence more likely means a wrong URL.
	if err := api.Health(ctx); ctx.Err() != nil {
		return nil // A signal is a clean stop.
	} else if client.Status(err) != 0 {
		return fmt.Errorf("%w; check --url", err)
	} else if err != nil {
		return err
	}

	log := c.logger(con.err)
	defer context.AfterFunc(ctx, func() { log.Info("stopping: handing running jobs back; a second signal stops at once") })()
	workers, ctx := errgroup.WithContext(ctx)
	for name, q := range queues {
		workers.Go(func() error {
			return worker.Run(ctx, api, worker.Options{Name: name, Queue: q, Confinement: c.Confinement, URL: api.URL(), Log: log})
		})
	}
	return workers.Wait()
}

// queues returns the queues to work, each with a command.
func (c *workCmd) queues(given settings) (map[string]config.Queue, error) {
	if c.Workers < 1 {
		return nil, errors.New("--workers: it must be more than 0")
	}
	err := c.CheckLimits()
	if err != nil {
		return nil, err
	}
	queues := given.queues
	if c.Queue != "" || len(c.Command) > 0 {
		name := cmp.Or(c.Queue, config.DefaultQueue)
		queues = map[string]config.Queue{name: queues[name]}
	}
	for name, q := range queues {
		q, err := c.over(q)
		if err != nil {
			return nil, err
		}
		if q.Workers == 0 || given.sources["workers"] > fromFile {
			q.Workers = c.Workers
		}
		if err := cmp.Or(config.CheckQueueName(name), q.Validate()); err != nil {
			return nil, fmt.Errorf("queue %s: %w", name, err)
		}
		queues[name] = q
	}
	maps.DeleteFunc(queues, func(_ string, q config.Queue) bool { return len(q.Command) == 0 })
	if len(queues) == 0 {
		return nil, errors.New("there is no command; give one after --, as in: ringback work -- pdftotext {input} {output}")
	}
	return queues, worker.CheckConfinement(queues, c.Confinement)
}

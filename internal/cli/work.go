package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/worker"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

type workCmd struct {
	urlFlag
	Key                string `placeholder:"KEY" help:"A worker or admin key."`
	Queue              string `placeholder:"NAME" help:"The queue to work: default, or with no command each queue that has a command or a url in --config."`
	Workers            int    `default:"${cpus}" help:"Jobs to run at once."`
	CAFile             string `name:"ca-file" placeholder:"FILE" help:"Extra trusted roots, for a queue's service."`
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
	err = checkServer(ctx, api, queues)
	if ctx.Err() != nil {
		return nil // A signal is a clean stop.
	}
	if err != nil {
		return err
	}

	log := c.logger(con.err)
	stopLogging := context.AfterFunc(ctx, func() { log.Info("stopping: handing running jobs back; a second signal stops at once") })
	defer stopLogging()
	workers, ctx := errgroup.WithContext(ctx)
	for name, q := range queues {
		o := worker.Options{Name: name, Queue: q, Confinement: c.Confinement, ServerURL: api.URL(), CAFile: c.CAFile, Log: log}
		workers.Go(func() error { return worker.Run(ctx, api, o) })
	}
	return workers.Wait()
}

// checkServer makes sure that the server answers, and gives each queue the server's schema.
// A running worker waits for its server, but at the start silence more likely means a wrong URL.
func checkServer(ctx context.Context, api *client.Client, queues map[string]config.Queue) error {
	err := api.Health(ctx)
	if client.Status(err) != 0 {
		return fmt.Errorf("%w; check --url", err)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		q := queues[name]
		q.Schema, err = schemaOf(ctx, api, name)
		if err == nil {
			err = q.CheckOptions()
		}
		if err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
		queues[name] = q
	}
	return nil
}

// schemaOf returns nil for a queue that has no schema, or that the worker's first claim will make.
func schemaOf(ctx context.Context, api *client.Client, name string) (*options.Schema, error) {
	q, err := api.Queue(ctx, name)
	switch {
	case client.Status(err) == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, err
	case len(q.Steps) > 0:
		return nil, fmt.Errorf("it is a pipeline; work one of its steps: %s", strings.Join(q.Steps, ", "))
	case len(q.Schema) == 0:
		return nil, nil
	}
	return options.Compile(q.Schema)
}

// queues returns the queues to work, each with a command or a service.
func (c *workCmd) queues(given settings) (map[string]config.Queue, error) {
	if c.Workers < 1 {
		return nil, errors.New("--workers: it must be more than 0")
	}
	err := c.CheckLimits()
	if err != nil {
		return nil, err
	}
	queues := given.queues
	if c.Queue != "" || c.namesWorker() {
		name := cmp.Or(c.Queue, config.DefaultQueue)
		queues = map[string]config.Queue{name: queues[name]}
	}
	maps.DeleteFunc(queues, func(_ string, q config.Queue) bool { return !q.HasWorker() && !c.namesWorker() })
	if len(queues) == 0 {
		return nil, errors.New("there is no command; give one after --, as in: ringback work -- pdftotext {input} {output}")
	}
	for name, q := range queues {
		q, err := c.over(q)
		if err != nil {
			return nil, err
		}
		if q.Workers == 0 || given.sources["workers"] > fromFile {
			q.Workers = c.Workers
		}
		err = cmp.Or(config.CheckQueueName(name), q.Validate())
		if err != nil {
			return nil, fmt.Errorf("queue %s: %w", name, err)
		}
		queues[name] = q
	}
	return queues, worker.CheckConfinement(queues, c.Confinement)
}

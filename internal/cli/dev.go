package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/server"
	"github.com/ringback-dev/ringback/internal/worker"
	"github.com/ringback-dev/ringback/internal/worker/confine"
)

type devCmd struct {
	Once bool   `help:"Exit after the sample job: 0 if its webhooks verified."`
	File string `placeholder:"FILE" help:"Submit this file in place of the built-in sample."`
	serveCmd
}

// dropDataDefault keeps dev out of the folder that serve uses.
func dropDataDefault(k *kong.Kong) error {
	for _, command := range k.Model.Children {
		for _, flag := range command.Flags {
			if command.Name == "dev" && flag.Name == "data" {
				flag.HasDefault = false
				flag.Default = ""
				flag.Help = "Folder to keep the data in; a temporary one by default."
			}
		}
	}
	return nil
}

func (c *devCmd) Run(ctx context.Context, con console, given settings) error {
	confine.HideArguments()
	temp, err := os.MkdirTemp("", worker.DevPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)

	d := &demo{out: con.out, once: c.Once, ownAdminKey: c.Server.Data == "" && c.Server.AdminKey == ""}
	cfg, err := c.devSettings(given, temp)
	if err != nil {
		return err
	}
	command := cfg.Queues[config.DefaultQueue].Command
	d.sample, err = sampleFile(c.File, command, temp)
	if err != nil {
		return err
	}
	log := c.logger(con.err)

	// The server stops last, since the others hand their work back to it.
	serving, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServer()
	srv, err := server.Open(serving, cfg, server.Options{Log: log})
	if err != nil {
		return err
	}
	d.adminKey = srv.AdminKey()
	all, running := errgroup.WithContext(ctx)
	all.Go(func() error { return srv.Run(serving) })
	all.Go(func() (err error) {
		defer stopServer()
		d.api, err = client.New(srv.URL(), d.adminKey)
		if err != nil {
			return err
		}
		defer d.api.Close()
		if !cfg.Queue(config.DefaultQueue).HasWorker() && len(cfg.Queue(config.DefaultQueue).Steps) == 0 {
			d.worker = &client.Worker{Queue: d.api, Slots: cfg.Queue(config.DefaultQueue).Workers, Handler: countWords, Log: log}
		}
		return d.run(running)
	})
	return all.Wait()
}

// devSettings bends the server's settings towards working at the first try.
func (c *devCmd) devSettings(given settings, temp string) (config.Server, error) {
	if c.Server.TLSCert != "" {
		return config.Server{}, errors.New(`dev serves plain HTTP; use "ringback serve" with --tls-cert`)
	}
	c.Server.Data = cmp.Or(c.Server.Data, filepath.Join(temp, "data"))
	c.Server.AllowNetwork = append(c.Server.AllowNetwork, "127.0.0.0/8", "::1/128")
	if given.sources["listen"] == fromDefault && !free(c.Server.Listen) {
		c.Server.Listen = "127.0.0.1:0"
	}
	if given.sources["log-level"] == fromDefault {
		c.LogLevel = slog.LevelWarn
	}
	if confine.Supported() != nil {
		c.Server.Unconfined = true // The worker says so in the log.
	}
	return c.settings(given)
}

func free(address string) bool {
	l, err := net.Listen("tcp", address)
	return err == nil && l.Close() == nil
}

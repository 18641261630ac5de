package native

import (
	"encoding/json"
	"net/http"
	"net/http/pprof"
	"sync"
)

type health struct {
	Status string `json:"status"`
}

func (a *api) server() {
	a.section = "Server"
	handle(a, get("/healthz", "checkHealth", "The process answers").by(byAnyone), func(*call, none) (health, error) {
		return health{"ok"}, nil
	})
	handle(a, get("/readyz", "checkReady", "The server can write its database and reach its files").by(byAnyone), func(c *call, _ none) (health, error) {
		if err := a.Ready(c.Context()); err != nil {
			return health{}, err
		}
		return health{"ok"}, nil
	})

	a.raw(get("/metrics", "getMetrics", "This node's metrics, for Prometheus").giving("text/plain"), func(c *call) error {
		if err := c.Who.MustBeAdmin("read metrics"); err != nil {
			return err
		}
		a.Metrics.ServeHTTP(c.W, c.Request)
		return nil
	})

	document := sync.OnceValue(a.document)
	page := func(mediaType string, render func() ([]byte, error)) func(*call) error {
		render = sync.OnceValues(render)
		return func(c *call) error {
			content, err := render()
			if err == nil {
				c.Write(mediaType, http.StatusOK, content)
			}
			return err
		}
	}
	a.HandleOpen("GET /openapi.json", page("application/json", func() ([]byte, error) { return json.MarshalIndent(document(), "", "  ") }))
	a.HandleOpen("GET /docs", page("text/html; charset=utf-8", func() ([]byte, error) { return a.docs(document()) }))
	a.Handle("GET /debug/pprof/{id}", func(c *call) error {
		if err := c.Who.MustBeAdmin("profile the server"); err != nil {
			return err
		}
		if c.ID() == "profile" {
			pprof.Profile(c.W, c.Request)
		} else {
			pprof.Handler(c.ID()).ServeHTTP(c.W, c.Request)
		}
		return nil
	})
	a.HandleOpen("GET /{$}", func(c *call) error {
		c.W.Header().Set("Location", "dashboard")
		c.W.WriteHeader(http.StatusFound)
		return nil
	})
}

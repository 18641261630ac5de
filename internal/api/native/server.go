package native

import (
	"net/http"
	"net/http/pprof"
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

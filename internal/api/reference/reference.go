// Package reference owns the API's reference: the OpenAPI document, and the page that shows it.
// Both have the routes, which all callers share, and the caller's own queues and webhooks.
package reference

import (
	"net/http"
	"sync"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/job"
)

// What a caller's own reference counts for against the account's rate, since it is made anew each time.
const (
	baseCost        = 20
	bytesPerRequest = 8 << 10
)

// Options are the services and settings that the reference uses.
type Options struct {
	Accounts  *account.Service
	Contracts *account.Contracts
	Jobs      *job.Service
	Events    *event.Service
	// Name is the operator's.
	Name      string
	PublicURL string
	Sections  []Section
}

// Reference describes the API to each caller.
type Reference struct {
	Options
	// routes is made at the first request, which spares the server's start the time.
	routes func() routes
}

// Format is a way to write the reference.
type Format struct {
	mediaType string
	render    func(*document) ([]byte, error)
}

// The formats. The page in the portal has a link back to it.
var (
	OpenAPI    = Format{jsonType, (*document).json}
	Page       = Format{htmlType, func(d *document) ([]byte, error) { return d.page(false) }}
	PortalPage = Format{htmlType, func(d *document) ([]byte, error) { return d.page(true) }}
)

// Register adds /docs and /openapi.json.
func Register(router *httpio.Router, o Options) *Reference {
	r := &Reference{o, sync.OnceValue(func() routes { return describeRoutes(o.Sections) })}
	group := router.Group(httpio.WriteProblem)
	group.HandleOpen("GET /openapi.json", r.handler(OpenAPI))
	group.HandleOpen("GET /docs", r.handler(Page))
	return r
}

func (r *Reference) handler(format Format) func(*httpio.Call) error {
	// Nothing limits callers with no key, so theirs is made once.
	public := sync.OnceValues(func() ([]byte, error) {
		reader, err := r.stranger()
		if err != nil {
			return nil, err
		}
		return r.render(reader, format)
	})
	return func(c *httpio.Call) (err error) {
		c.W.Header().Add("Vary", "Authorization, X-API-Key")
		if c.Token() != "" {
			c.Who, err = r.Accounts.Authenticate(c.Context(), c.Token())
			if err := c.Admit(err); err != nil {
				return err
			}
			if c.Who.Token != nil {
				return account.ErrOnlyJobs
			}
			return r.Serve(c, format)
		}
		content, err := public()
		if err != nil {
			return err
		}
		// Some shared caches ignore Vary, and would give this to a caller with a key.
		c.W.Header().Set("Cache-Control", "private, no-cache")
		c.Write(format.mediaType, http.StatusOK, content)
		return nil
	}
}

// Serve answers a caller who has been admitted with that caller's reference.
func (r *Reference) Serve(c *httpio.Call, format Format) error {
	if err := c.TakePageTurn(); err != nil {
		return err
	}
	reader, err := r.reader(c.Context(), c.Who, c.Account(""))
	if err != nil {
		return err
	}
	content, err := r.render(reader, format)
	if err != nil {
		return err
	}
	r.Accounts.Charge(c.Who, baseCost+max(len(content), reader.catalogueBytes)/bytesPerRequest)
	if err := c.KeepAnswer(len(content)); err != nil {
		return err
	}
	c.W.Header().Set("Cache-Control", "private, no-store")
	c.Write(format.mediaType, http.StatusOK, content)
	return nil
}

func (r *Reference) render(reader reader, format Format) ([]byte, error) {
	d, err := r.document(reader)
	if err != nil {
		return nil, err
	}
	return format.render(d)
}

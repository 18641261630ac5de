// Package dashboard owns the web pages: the operator's dashboard and, for a
// sign-in of one account, the customer's portal. They are the same pages, and
// the services decide what each caller sees.
//
// Pages are rendered here, charts included, and work without scripts.
// assets/app.js adds local times, copying and live refresh, and assets/submit.js the dropping of files.
package dashboard

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/api/reference"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/delivery"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/stats"
)

const prefix = "/dashboard"

// Options are the services and settings that the pages use.
type Options struct {
	Accounts   *account.Service
	Jobs       *job.Service
	Endpoints  *endpoint.Service
	Events     *event.Service
	Deliveries *delivery.Service
	Contracts  *account.Contracts
	Stats      *stats.Service
	Reference  *reference.Reference
	Portal     config.Portal
	PublicURL  string
}

type dashboard struct {
	httpio.Group
	Options
	// root is the pages' path as browsers see it, which a proxy may have put under one of its own.
	root      string
	origins   http.CrossOriginProtection
	assets    map[string]asset
	templates map[string]func() (*template.Template, error)
}

// handler answers a request. An error that it returns becomes a page.
type handler func(*request) error

// route is a page or an action that needs a sign-in. section is its tab.
type route struct {
	pattern, section string
	serve            handler
}

func (d *dashboard) routes() []route {
	return []route{
		{"GET /overview", "overview", d.overview},

		{"GET /deliveries", "deliveries", d.deliveries},
		{"GET /deliveries/{id}", "deliveries", d.delivery},
		{"POST /deliveries/{id}/replay", "deliveries", act(d.replay, d.delivery)},
		{"GET /replay", "deliveries", d.bulkReplayForm},
		{"POST /replay", "deliveries", act(d.bulkReplay, d.bulkReplayForm)},
		{"GET /replays/{id}", "deliveries", d.replayProgress},
		{"GET /events", "events", d.events},
		{"GET /events/{id}", "events", d.event},

		{"GET /rejections", "events", d.rejections},
		{"POST /rejections/retry", "events", act(d.retryRejection, d.rejections)},
		{"POST /rejections/delete", "events", d.deleteRejection},
		{"GET /endpoints", "endpoints", d.endpoints},
		{"GET /new-endpoint", "endpoints", d.newEndpointForm},
		{"POST /new-endpoint", "endpoints", act(d.addEndpoint, d.newEndpointForm)},
		{"GET /endpoints/{id}", "endpoints", d.endpoint},
		{"GET /endpoints/{id}/edit", "endpoints", d.editEndpointForm},
		{"POST /endpoints/{id}/edit", "endpoints", act(d.editEndpoint, d.editEndpointForm)},
		{"POST /endpoints/{id}/state", "endpoints", act(d.switchEndpoint, d.endpoint)},
		{"POST /endpoints/{id}/test", "endpoints", act(d.testEndpoint, d.endpoint)},
		{"POST /endpoints/{id}/delete", "endpoints", d.deleteEndpoint},
		{"GET /endpoints/{id}/recover", "endpoints", d.recoveryForm},
		{"POST /endpoints/{id}/recover", "endpoints", act(d.recoverEndpoint, d.recoveryForm)},
		{"GET /endpoints/{id}/secret", "endpoints", d.endpointSecret},
		{"POST /endpoints/{id}/secret", "endpoints", act(d.rotateEndpointSecret, d.endpointSecret)},

		{"GET /jobs", "jobs", d.jobs},
		{"GET /jobs/{id}", "jobs", d.job},
		{"GET /jobs/{id}/output", "jobs", d.download},
		{"GET /jobs/{id}/outputs/{index}", "jobs", d.downloadAt},
		{"POST /jobs/{id}/cancel", "jobs", act(d.cancelJob, d.job)},
		{"POST /jobs/{id}/rerun", "jobs", act(d.rerun, d.job)},
		{"GET /cancel-jobs", "jobs", d.bulkCancelForm},
		{"POST /cancel-jobs", "jobs", d.bulkCancel},
		{"GET /queues", "queues", d.queues},
		{"GET /queues/{id}", "queues", d.submitForm},
		{submitPattern, "queues", d.submit},
		{"POST /queues/{id}/call", "queues", d.showCall},
		{"GET /docs", "docs", d.reference(reference.PortalPage)},
		{"GET /openapi.json", "docs", d.reference(reference.OpenAPI)},
		{"GET /workers", "workers", d.workers},

		{"GET /accounts", "accounts", operator(d.accounts)},
		{"GET /new-account", "accounts", operator(d.newAccountForm)},
		{"POST /new-account", "accounts", operator(act(d.addAccount, d.newAccountForm))},
		{"GET /accounts/{id}", "accounts", d.account},
		{"GET /accounts/{id}/edit", "accounts", operator(d.editAccountForm)},
		{"POST /accounts/{id}/edit", "accounts", act(d.editAccount, operator(d.editAccountForm))},
		{"POST /accounts/{id}/delete", "accounts", act(d.deleteAccount, d.account)},
		{"GET /accounts/{id}/secret", "accounts", d.accountSecret},
		{"POST /accounts/{id}/secret", "accounts", act(d.rotateAccountSecret, d.accountSecret)},
		{"POST /accounts/{id}/link", "accounts", act(d.portalLink, d.account)},
		{"POST /accounts/{id}/visit", "accounts", d.visit},
		{"POST /end-visit", "accounts", d.visit},

		{"GET /keys", "keys", d.keys},
		{"POST /keys", "keys", act(d.createKey, d.keys)},
		{"POST /keys/{id}/revoke", "keys", d.revokeKey},
		{"GET /contracts", "contracts", operator(d.listContracts)},
		{"GET /contracts/{id}", "contracts", operator(d.contract)},
	}
}

// Register adds the pages.
func Register(router *httpio.Router, o Options) error {
	public, err := url.Parse(o.PublicURL)
	if err != nil {
		return err
	}
	// A page shows its own error, since that needs the request's sign-in and tab. The encoder
	// gets what is left: the errors of assets, and those of an error page that cannot be shown.
	d := &dashboard{Group: router.Group(httpio.WriteProblem), Options: o, root: public.EscapedPath() + prefix}
	if public.Host != "" { // a proxy may pass another Host on
		if err := d.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
			return err
		}
	}
	d.assets, err = loadAssets(o.Portal)
	if err != nil {
		return err
	}
	d.templates = d.lazyTemplates()

	for _, rt := range d.routes() {
		d.handle(rt.pattern, rt.section, d.signedIn(rt.serve))
	}
	d.handle("GET ", "", d.signedIn(home))
	d.handle("GET /", "", d.signedIn(unknown))
	d.handle("GET /enter", "", d.enter)
	d.handle("GET /sign-in", "", signInForm)
	d.handle("POST /sign-in", "", act(d.signIn, signInForm))
	d.handle("POST /sign-out", "", signOut)
	d.HandleOpen("GET "+prefix+"/assets/{id}", d.serveAsset)
	return nil
}

func (d *dashboard) handle(pattern, section string, serve handler) {
	d.HandleOpen(strings.Replace(pattern, " ", " "+prefix, 1), func(c *httpio.Call) error {
		r := &request{Call: c, d: d, section: section, takesFiles: pattern == submitPattern}
		err := r.admit()
		if err == nil {
			err = serve(r)
		}
		if err != nil {
			return r.showError(err)
		}
		return nil
	})
}

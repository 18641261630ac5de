package dashboard

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func (d *dashboard) accounts(r *request) (err error) {
	var list wire.List[wire.Account]
	if id := r.form.Get("id"); id == "" {
		list, err = d.Accounts.List(r.Context(), r.Who, r.page())
	} else if a, missing := d.Accounts.Get(r.Context(), r.Who, id); missing == nil {
		return r.redirect("/accounts/" + a.ID)
	} else {
		err = r.form.keepProblem(problem.Refield(missing, func(string) string { return "id" }))
	}
	if err != nil {
		return err
	}
	return show(r, "accounts", list)
}

type accountPage struct {
	wire.Account
	Charts []chart
	Usage  monthOfUsage
	// Link is a portal link that has just been made.
	Link *wire.PortalLink
}

// AllQueues tells no list of queues from an empty one, which a template cannot.
func (p accountPage) AllQueues() bool { return p.Queues == nil }

func (d *dashboard) account(r *request) error { return d.showAccount(r, nil) }

func (d *dashboard) showAccount(r *request, link *wire.PortalLink) error {
	a, err := d.Accounts.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	p := r.period("24h")
	traffic, err := d.Stats.Traffic(r.Context(), r.Who, a.ID, "", p)
	if err != nil {
		return err
	}
	usage, err := d.usage(r, a.ID)
	if err != nil {
		return err
	}
	return show(r, "account", accountPage{a, []chart{attemptsChart("Attempts", p, traffic), latencyChart(p, traffic)}, usage, link})
}

func (d *dashboard) portalLink(r *request) error {
	n := wire.NewPortalLink{ExpiresIn: r.form.whole("expires_in")}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	in, err := d.Accounts.Invite(r.Context(), r.in, r.ID(), n)
	if err != nil {
		return err
	}
	return d.showAccount(r, new(r.PortalLink(in)))
}

func (d *dashboard) deleteAccount(r *request) error {
	if r.Who.IsAdmin() && r.form.Get("confirm") != r.ID() {
		return problem.New(http.StatusUnprocessableEntity, "confirm", "type the account's id, %s, to delete it", r.ID())
	}
	return r.finish(d.Accounts.Delete(r.Context(), r.Who, r.ID()), "/accounts", "account-deleted")
}

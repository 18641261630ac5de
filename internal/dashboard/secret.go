package dashboard

import (
	"cmp"
	"slices"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/verifier"
	"github.com/ringback-dev/ringback/wire"
)

type secretPage struct {
	// Owner names the endpoint or the account, and Path leads to it.
	Owner, Path string
	// Secret reaches the page only when it is asked for.
	wire.Secret
	Contract *contract.Contract
	// Shared says that the account's secret signs, so that a rotation touches more than one endpoint.
	Shared    bool
	Verifiers verifiers
}

// verifiers are a contract's, one of which is shown.
type verifiers struct {
	All    []verifier.Snippet
	Chosen verifier.Snippet
}

func (r *request) verifiers(c *contract.Contract) (v verifiers) {
	v.All = verifier.For(c)
	if len(v.All) > 0 {
		v.Chosen = v.All[max(0, slices.IndexFunc(v.All, func(s verifier.Snippet) bool { return s.Language == r.form.Get("language") }))]
	}
	return v
}

func (r *request) showSecret(page secretPage) error {
	if !r.form.checked("reveal") {
		page.Secret.Secret = ""
	}
	page.Verifiers = r.verifiers(page.Contract)
	r.form.suggest("grace_seconds", "86400")
	return show(r, "secret", page)
}

func (d *dashboard) endpointSecret(r *request) error {
	e, err := d.Endpoints.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	c, err := d.Contracts.Named(e.Contract)
	if c == nil && err == nil {
		c, err = d.Accounts.Contract(r.Context(), r.Who, e.Account)
	}
	if err != nil {
		return err
	}
	secret, err := d.Endpoints.Secret(r.Context(), r.Who, e.ID)
	if err != nil {
		return err
	}
	return r.showSecret(secretPage{Owner: e.URL, Path: "/endpoints/" + e.ID, Secret: secret, Contract: c, Shared: c.Secret == contract.SecretOfAccount})
}

func (d *dashboard) accountSecret(r *request) error {
	a, err := d.Accounts.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	secret, err := d.Accounts.Secret(r.Context(), r.Who, a.ID)
	if err != nil {
		return err
	}
	c, err := d.Contracts.Named(a.Contract)
	if err != nil {
		return err
	}
	return r.showSecret(secretPage{Owner: cmp.Or(a.Name, a.ID), Path: "/accounts/" + a.ID, Secret: secret, Contract: c, Shared: true})
}

func (d *dashboard) rotateEndpointSecret(r *request) error {
	present, err := d.Endpoints.Secret(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return r.rotate("/endpoints/", present, func(rotation wire.Rotation) (wire.Secret, error) {
		return d.Endpoints.RotateSecret(r.Context(), r.Who, r.ID(), rotation, r.form.once())
	})
}

func (d *dashboard) rotateAccountSecret(r *request) error {
	present, err := d.Accounts.Secret(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return r.rotate("/accounts/", present, func(rotation wire.Rotation) (wire.Secret, error) {
		return d.Accounts.RotateSecret(r.Who, r.ID(), rotation, r.form.once())
	})
}

func (r *request) rotate(under string, present wire.Secret, do func(wire.Rotation) (wire.Secret, error)) error {
	rotation := wire.Rotation{Secret: r.form.Get("secret"), GraceSeconds: r.form.whole("grace_seconds")}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	done := notice("rotated")
	if rotation.Secret == present.Secret {
		done = "secret-unchanged"
	}
	_, err := do(rotation)
	return r.finish(err, under+r.ID()+"/secret?reveal=1", done)
}

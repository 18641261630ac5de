package dashboard

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

type keysPage struct {
	wire.List[wire.Key]
	// Made is a key that has just been made, which no later page can show.
	Made wire.Key
}

func (d *dashboard) keys(r *request) error { return d.showKeys(r, wire.Key{}) }

func (d *dashboard) showKeys(r *request, made wire.Key) error {
	list, err := d.Accounts.Keys(r.Context(), r.Who, wire.AccountFilter{Account: r.URL.Query().Get("account"), Page: r.page()})
	if err != nil {
		return err
	}
	return show(r, "keys", keysPage{list, made})
}

func (d *dashboard) createKey(r *request) error {
	f := &r.form
	n := wire.NewKey{Role: wire.Role(f.Get("role")), Account: f.Get("account"), Name: f.Get("name"), ExpiresAt: f.time("expires_at")}
	if f.unreadable != nil {
		return f.unreadable
	}
	made, err := d.Accounts.CreateKey(r.Who, n, f.once())
	if err != nil {
		return inField("account", err)
	}
	// A form that is sent again gets its first answer, whose key may have been revoked since.
	_, err = d.Accounts.Authenticate(r.Context(), made.Key)
	if problem.Is(err, http.StatusUnauthorized) {
		return r.redirect("/keys")
	}
	if err != nil {
		return err
	}
	clear(f.values)
	return d.showKeys(r, made)
}

func (d *dashboard) revokeKey(r *request) error {
	return r.finish(d.Accounts.DeleteKey(r.Context(), r.Who, r.ID()), "/keys", "revoked")
}

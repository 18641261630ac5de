package dashboard

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

type accountForm struct {
	// ID is empty for a new account.
	ID        string
	Contracts []option
}

func (d *dashboard) newAccountForm(r *request) error {
	r.form.suggest("contract", contract.Default)
	return show(r, "account_form", accountForm{Contracts: d.contractOptions()})
}

func (d *dashboard) editAccountForm(r *request) error {
	a, err := d.Accounts.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	if r.form.problem == nil {
		r.form.open(formOfAccount(a))
	}
	return show(r, "account_form", accountForm{a.ID, d.contractOptions()})
}

func (d *dashboard) addAccount(r *request) error {
	id := r.form.Get("id")
	if err := problem.CheckName("id", id); err != nil {
		return err
	}
	if _, err := d.Accounts.Get(r.Context(), r.Who, id); err == nil {
		return problem.Invalid("id", "another account has this id")
	} else if !problem.Is(err, http.StatusNotFound) {
		return problem.Refield(err, func(string) string { return "id" })
	}
	change := r.form.accountChange()
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	return d.putAccount(r, id, change)
}

func (d *dashboard) editAccount(r *request) error {
	a, err := d.Accounts.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	change, err := edits(&r.form, formOfAccount(a), (*form).accountChange)
	if err != nil {
		return err
	}
	return d.putAccount(r, a.ID, change)
}

func (d *dashboard) putAccount(r *request, id string, change wire.AccountChange) error {
	_, err := d.Accounts.Put(r.Context(), r.Who, id, change)
	return r.finish(err, "/accounts/"+id, "account-saved")
}

func (f *form) accountChange() wire.AccountChange {
	return wire.AccountChange{
		Name: wire.Set(f.Get("name")), Contract: wire.Set(f.Get("contract")),
		Quota: wire.Set(f.quota()), Disabled: wire.Set(f.checked("disabled")),
		MaxUnfinished: wire.Set(f.whole("max_unfinished")), MaxRunning: wire.Set(f.whole("max_running")),
		MaxStoredBytes: wire.Set(f.size("max_stored_bytes")), MaxFileSize: wire.Set(f.size("max_file_size")),
		Weight: wire.Set(f.whole("weight")), Queues: wire.Set(f.queues()),
	}
}

// quota returns nil if neither jobs nor units are limited.
func (f *form) quota() *wire.Quota {
	jobs := f.whole("quota.jobs")
	units := f.whole("quota.units")
	if jobs == nil && units == nil {
		return nil
	}
	q := &wire.Quota{Units: units, Period: wire.Period(f.Get("quota.period"))}
	if jobs != nil {
		q.Jobs = *jobs
	}
	return q
}

// queues returns nil for all queues. An empty field means that, so an empty list needs a box of its own.
func (f *form) queues() []string {
	names := f.words("queues")
	switch {
	case len(names) > 0:
		return names
	case f.checked("no_queues"):
		return []string{}
	}
	return nil
}

func formOfAccount(a wire.Account) *form {
	f := &form{values: url.Values{}}
	f.values.Set("name", a.Name)
	f.values.Set("contract", a.Contract)
	f.values.Set("queues", strings.Join(a.Queues, ", "))
	f.setChecked("no_queues", a.Queues != nil && len(a.Queues) == 0)
	f.setChecked("disabled", a.Disabled)
	sizes := map[string]*int64{"max_stored_bytes": a.MaxStoredBytes, "max_file_size": a.MaxFileSize}
	for name, bytes := range sizes {
		if bytes != nil {
			f.values.Set(name, exactSize(*bytes))
		}
	}
	limits := map[string]*int64{"max_unfinished": a.MaxUnfinished, "max_running": a.MaxRunning, "weight": &a.Weight}
	if a.Quota != nil {
		if countsJobs(a.Quota.Quota) {
			limits["quota.jobs"] = &a.Quota.Jobs
		}
		limits["quota.units"] = a.Quota.Units
		f.values.Set("quota.period", string(a.Quota.Period))
	}
	for name, limit := range limits {
		if limit != nil {
			f.values.Set(name, strconv.FormatInt(*limit, 10))
		}
	}
	return f
}

// exactSize uses a unit only where that loses nothing, so that saving the form does not round the limit.
func exactSize(bytes int64) string {
	var read config.Size
	if read.UnmarshalText([]byte(size(bytes))) == nil && int64(read) == bytes {
		return size(bytes)
	}
	return strconv.FormatInt(bytes, 10)
}

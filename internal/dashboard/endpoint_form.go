package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ringback-dev/ringback/wire"
)

type endpointForm struct {
	// ID is empty for a new endpoint.
	ID        string
	Types     []wire.EventType
	Contracts []option
}

func (d *dashboard) newEndpointForm(r *request) error { return d.showEndpointForm(r, nil) }

func (d *dashboard) editEndpointForm(r *request) error {
	e, err := d.Endpoints.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	return d.showEndpointForm(r, &e)
}

func (d *dashboard) showEndpointForm(r *request, e *wire.Endpoint) error {
	types, err := d.catalogue(r)
	if err != nil {
		return err
	}
	page := endpointForm{Types: types, Contracts: append(options("", "The account's"), d.contractOptions()...)}
	if e != nil {
		page.ID = e.ID
		if r.form.problem == nil {
			r.form.open(formOfEndpoint(e, types))
		}
	}
	return show(r, "endpoint_form", page)
}

func (d *dashboard) addEndpoint(r *request) error {
	n := wire.NewEndpoint{Account: r.form.Get("account"), EndpointChange: r.form.endpointChange()}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	e, err := d.Endpoints.Create(r.Context(), r.Who, n, r.form.once())
	return r.finish(inField("account", err), "/endpoints/"+e.ID, "endpoint-added")
}

func (d *dashboard) editEndpoint(r *request) error {
	e, err := d.Endpoints.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	change, err := edits(&r.form, formOfEndpoint(&e, nil), (*form).endpointChange)
	if err != nil {
		return err
	}
	_, err = d.Endpoints.Change(r.Context(), r.Who, r.ID(), change)
	return r.finish(err, cmp.Or(r.form.Get("next"), "/endpoints/"+e.ID), "endpoint-saved")
}

// formOfEndpoint shows credentials as their masks, which keep the stored values when they are sent back.
func formOfEndpoint(e *wire.Endpoint, catalogue []wire.EventType) *form {
	f := &form{values: url.Values{}}
	var patterns, headers []string
	for _, pattern := range e.Types {
		if slices.ContainsFunc(catalogue, func(t wire.EventType) bool { return t.Name == pattern }) {
			f.values.Add("listed", pattern)
		} else {
			patterns = append(patterns, pattern)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		headers = append(headers, name+": "+e.Headers[name])
	}
	o := cmp.Or(e.OAuth2, &wire.OAuth2{})
	cert := cmp.Or(e.ClientCertificate, &wire.ClientCertificate{})
	for name, value := range map[string]string{
		"url": e.URL, "description": e.Description, "types": strings.Join(patterns, ", "), "filter": e.Filter,
		"contract": e.Contract, "headers": strings.Join(headers, "\n"), "client_certificate": cert.Certificate, "client_key": cert.Key,
		"oauth2.token_url": o.TokenURL, "oauth2.client_id": o.ClientID, "oauth2.client_secret": o.ClientSecret,
		"oauth2.scopes": strings.Join(o.Scopes, " "), "oauth2.audience": o.Audience,
	} {
		f.values.Set(name, value)
	}
	if e.RateLimit != 0 {
		f.values.Set("rate_limit", strconv.FormatFloat(e.RateLimit, 'f', -1, 64))
	}
	f.setChecked("ordered", e.Ordered)
	return f
}

func (f *form) endpointChange() wire.EndpointChange {
	// The same types must make the same list, whether they are ticked or typed.
	types := slices.Concat(f.words("listed"), f.words("types"))
	slices.Sort(types)
	return wire.EndpointChange{
		URL: wire.Set(f.Get("url")), Description: wire.Set(f.Get("description")), Types: wire.Set(types),
		Filter: wire.Set(f.Get("filter")), Contract: wire.Set(f.Get("contract")), Headers: wire.Set(f.headers("headers")),
		RateLimit: wire.Set(f.number("rate_limit")), Ordered: wire.Set(f.checked("ordered")),
		OAuth2: wire.Set(f.oauth2()), ClientCertificate: wire.Set(f.clientCertificate()),
	}
}

// oauth2 returns nil if all its fields are empty.
func (f *form) oauth2() *wire.OAuth2 {
	o := &wire.OAuth2{
		TokenURL: f.Get("oauth2.token_url"), ClientID: f.Get("oauth2.client_id"), ClientSecret: f.Get("oauth2.client_secret"),
		Scopes: strings.Fields(f.Get("oauth2.scopes")), Audience: f.Get("oauth2.audience"),
	}
	if o.TokenURL != "" {
		return o
	}
	if cmp.Or(o.ClientID, o.ClientSecret, o.Audience) != "" || len(o.Scopes) > 0 {
		f.refuse("oauth2.token_url", "required with the other OAuth fields; to do without OAuth, empty them all")
	}
	return nil
}

// clientCertificate returns nil if both its fields are empty.
func (f *form) clientCertificate() *wire.ClientCertificate {
	c := &wire.ClientCertificate{Certificate: f.Get("client_certificate"), Key: f.Get("client_key")}
	if c.Certificate != "" {
		return c
	}
	if c.Key != "" {
		f.refuse("client_certificate", "required with a private key; to do without a certificate, empty both")
	}
	return nil
}

func (f *form) headers(field string) map[string]string {
	headers := map[string]string{}
	for text := range strings.Lines(f.Get(field)) {
		name, value, ok := strings.Cut(text, ":")
		name = strings.TrimSpace(name)
		_, twice := headers[name]
		switch {
		case twice:
			f.refuse(field, name+" is given twice")
		case ok:
			headers[name] = strings.TrimSpace(value)
		case name != "":
			f.refuse(field, "write each on its own line, as Name: value")
		}
	}
	return headers
}

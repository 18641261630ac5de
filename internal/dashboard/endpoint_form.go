package dashboard

import (
	"cmp"
	"maps"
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
			r.form.fillEndpoint(e, types)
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
	change := r.form.endpointChange()
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	e, err := d.Endpoints.Change(r.Context(), r.Who, r.ID(), change)
	return r.finish(err, cmp.Or(r.form.Get("next"), "/endpoints/"+e.ID), "endpoint-saved")
}

// fillEndpoint shows credentials as their masks, which keep the stored values when they are sent back.
func (f *form) fillEndpoint(e *wire.Endpoint, catalogue []wire.EventType) {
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
}

func (f *form) endpointChange() wire.EndpointChange {
	c := wire.EndpointChange{
		URL: wire.Set(f.Get("url")), Description: wire.Set(f.Get("description")), Types: wire.Set(append(f.words("listed"), f.words("types")...)),
		Filter: wire.Set(f.Get("filter")), Contract: wire.Set(f.Get("contract")), Headers: wire.Set(f.headers("headers")),
		RateLimit: wire.Set(f.number("rate_limit")), Ordered: wire.Set(f.checked("ordered")),
		OAuth2: wire.Set[*wire.OAuth2](nil), ClientCertificate: wire.Set[*wire.ClientCertificate](nil),
	}
	if f.Get("oauth2.token_url") != "" {
		c.OAuth2.Value = &wire.OAuth2{
			TokenURL: f.Get("oauth2.token_url"), ClientID: f.Get("oauth2.client_id"), ClientSecret: f.Get("oauth2.client_secret"),
			Scopes: strings.Fields(f.Get("oauth2.scopes")), Audience: f.Get("oauth2.audience"),
		}
	}
	if f.Get("client_certificate") != "" {
		c.ClientCertificate.Value = &wire.ClientCertificate{Certificate: f.Get("client_certificate"), Key: f.Get("client_key")}
	}
	return c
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

package reference

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/support/schemaset"
	"github.com/ringback-dev/ringback/wire"
)

const overview = "Send a key as `Authorization: Bearer KEY` or `X-API-Key: KEY`. " +
	"An admin key does everything and names the customer in an `account` field or parameter; an account key reaches its own account; " +
	"a worker key only claims jobs. Errors are `application/problem+json`. Times are RFC 3339 in UTC. " +
	"Lists are newest first: pass `next` as `after` for the following page."

// routes is the part of the reference that all callers share. It is never changed.
type routes struct {
	schemas  schemaset.Set
	sections []chapter
}

// chapter is a section as it is shown.
type chapter struct {
	Section
	Operations []operation
	Webhooks   []webhook
}

func describeRoutes(sections []Section) routes {
	own := newGoTypes(false)
	// The named schemas are the API's own types, from which libraries are generated.
	vendors := newGoTypes(true)
	problem := own.of(reflect.TypeFor[wire.Problem]())
	all := routes{schemas: own.set}
	for _, s := range sections {
		types := own
		if s.Contract != "" {
			types = vendors
		}
		c := chapter{Section: s}
		for _, r := range s.Routes {
			c.Operations = append(c.Operations, r.operation(s.Title, types, problem))
		}
		all.sections = append(all.sections, c)
	}
	return all
}

// document is one caller's reference.
type document struct {
	name, url string
	reader    reader
	schemas   schemaset.Set
	queues    []queue
	chapters  []chapter
}

func (r *Reference) document(reader reader) (*document, error) {
	shared := r.routes()
	d := &document{name: r.Name, url: cmp.Or(r.PublicURL, "/"), reader: reader, schemas: shared.schemas.Clone()}
	for _, q := range reader.queues {
		if err := d.addQueue(q); err != nil {
			return nil, err
		}
	}
	var vendors []chapter
	for _, c := range shared.sections {
		if c.Contract == "" {
			d.chapters = append(d.chapters, c)
		} else {
			vendors = append(vendors, c)
		}
	}
	if err := d.addWebhooks(); err != nil {
		return nil, err
	}
	for _, c := range vendors {
		format, err := r.Contracts.Variant(reader.contract, c.Contract)
		if err != nil {
			return nil, err
		}
		if err := d.addVendor(c, format); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *document) json() ([]byte, error) {
	description := d.name + " runs jobs and sends signed webhooks. " + overview
	if !d.reader.hasKey {
		description += " Ask for this document with a key, and it has your queues with their options, and your webhooks."
	}
	doc := openAPI{
		Version:    "3.1.0",
		Info:       info{Title: d.name, Version: "1", Description: description, License: license{"MIT", "MIT"}},
		Servers:    []server{{d.url}},
		Paths:      map[string]pathItem{},
		Webhooks:   map[string]pathItem{},
		Components: components{d.schemas.Schemas, securitySchemes},
	}
	for _, c := range d.chapters {
		doc.Tags = append(doc.Tags, tag{c.Title, cmp.Or(c.Description, c.Title+".")})
		for _, op := range c.Operations {
			if op.Route.submitsJob() {
				op.Body = d.submitBody(op.Body)
			}
			if doc.Paths[op.Route.Path] == nil {
				doc.Paths[op.Route.Path] = pathItem{}
			}
			doc.Paths[op.Route.Path][strings.ToLower(op.Route.Method)] = op
		}
		for _, w := range c.Webhooks {
			doc.Webhooks[w.Name] = pathItem{"post": w.operation(c.Title)}
		}
	}
	return json.Marshal(doc, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
}

// objects returns the named schemas that no other part of the page shows.
func (d *document) objects() []string {
	names := slices.Sorted(maps.Keys(d.schemas.Schemas))
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(d.queues, func(q queue) bool { return name == q.Submission || name == q.Input })
	})
}

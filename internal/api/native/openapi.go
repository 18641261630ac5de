package native

import (
	"strings"

	"github.com/ringback-dev/ringback/internal/api/reference"
)

var accessInReference = map[access]reference.Access{
	byKey:        reference.ByKey,
	byKeyOrToken: reference.ByKeyOrToken,
	byLease:      reference.ByLease,
	byAnyone:     reference.ByAnyone,
}

// sections describes the declared routes for the reference.
func (a *api) sections() []reference.Section {
	var all []reference.Section
	for _, r := range a.routes {
		if len(all) == 0 || all[len(all)-1].Title != r.section {
			all = append(all, reference.Section{Title: r.section})
		}
		last := &all[len(all)-1]
		last.Routes = append(last.Routes, r.describe())
	}
	return all
}

func (r route) describe() reference.Route {
	described := reference.Route{
		Method: r.method, Path: r.path, ID: r.id, Summary: r.summary, Status: r.status, Access: accessInReference[r.access],
		Waits: r.waits, Once: r.once, Query: r.query, Body: r.body, Answer: r.answer, Sends: r.sends, Gives: r.gives,
	}
	switch {
	case strings.HasPrefix(r.path, linkPath):
		described.Access = reference.ByLink
	case strings.HasPrefix(r.path, uploadsPath):
		addTusHeaders(&described)
	}
	return described
}

package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// events are a contract's rules for event types, the most specific first.
type events []eventRule

type eventRule struct {
	pattern  string // without its star
	wildcard bool
	sent     bool
	name     string // empty: the type's own
}

func (e events) match(eventType string) eventRule {
	for _, r := range e {
		if r.pattern == eventType || r.wildcard && strings.HasPrefix(eventType, r.pattern) {
			return r
		}
	}
	return eventRule{}
}

func compileEvents(table *node) (events, error) {
	var exact, wild events
	for _, m := range table.members {
		var r eventRule
		r.pattern, r.wildcard = strings.CutSuffix(m.key, "*")
		if strings.Contains(r.pattern, "*") {
			return nil, fmt.Errorf(`%s: a star may only end a pattern, as in "invoice.*"`, join("events", m.key))
		}
		v := m.value
		switch {
		case v.kind == kindText && v.text != "":
			r.sent = true
			r.name = v.text
		case v.kind == kindBool:
			r.sent = v.text == "true"
		default:
			return nil, fmt.Errorf("%s: must be the name to send, true or false%s", join("events", m.key), quotingHint(v))
		}
		if r.wildcard {
			wild = append(wild, r)
		} else {
			exact = append(exact, r)
		}
	}
	slices.SortFunc(wild, func(a, b eventRule) int { return cmp.Compare(len(b.pattern), len(a.pattern)) })
	return append(exact, wild...), nil
}

// quotingHint is for a table where a value belongs: TOML reads job.queued = …
// as the key queued in a table job.
func quotingHint(n *node) string {
	if n.kind != kindTable {
		return ""
	}
	return `; put quotes around a key that has a dot, as in "job.queued"`
}

package store

import (
	"cmp"
	"math"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/wire"
)

var deliveryStatuses = []string{
	string(wire.DeliveryPending), string(wire.DeliveryRetrying), string(wire.DeliverySucceeded), string(wire.DeliveryAbandoned),
}

// searchLog returns a FROM clause with the keys f and the rows d of one page, and one more.
func (r Reader) searchLog(f DeliveryFilter, w Window, newestFirst bool) (clause string, args []any) {
	match := w.deliveries(newestFirst)
	failed := f.Status == wire.DeliveryRetrying || f.Status == wire.DeliveryAbandoned
	byStream := f.Account != "" || f.Type != "" || f.Endpoint != (ID{})
	var keys string
	switch {
	case f.Event != (ID{}) || f.Job != (ID{}):
		f.matchEvents(match)
		keys = firstDeliveries(r.byPrimaryKey(), match, w.Limit, newestFirst)
	case !byStream && f.Status == "":
		keys = firstDeliveries(r.byPrimaryKey(), match, w.Limit, newestFirst)
	case !byStream && failed:
		match.add("t.status = '" + string(f.Status) + "'") // only a literal shows that a partial index applies
		keys = firstDeliveries(r.indexedBy("deliveries_failed"), match, w.Limit, newestFirst)
	default:
		keys = r.mergeQuery(r.streamsOf(f, match), w.Limit, newestFirst)
	}
	return "FROM (" + keys + ") f" + r.join() + "ringback.deliveries d ON d.event = f.event AND d.lane = f.lane", match.args
}

// deliveries matches the rows t of deliveries that are left of a window.
func (w Window) deliveries(newestFirst bool) *where {
	from, to := w.span()
	beyond := "t.lane > "
	if newestFirst {
		beyond = "t.lane < "
		to = min(to, cmp.Or(w.After.Seq, to))
	} else {
		from = max(from, w.After.Seq)
	}
	match := newWhere()
	match.add("t.event BETWEEN " + match.arg(from) + " AND " + match.arg(to))
	match.add("(t.event <> " + match.arg(w.After.Seq) + " OR " + beyond + match.arg(w.After.Lane) + ")")
	return match
}

// firstDeliveries returns a query for a page's keys, where one index has them in order.
func firstDeliveries(index string, match *where, limit int, newestFirst bool) string {
	order := "t.event, t.lane"
	if newestFirst {
		order = "t.event DESC, t.lane DESC"
	}
	rows := match.arg(min(limit, math.MaxInt32) + 1)
	return "SELECT t.event, t.lane FROM ringback.deliveries t" + index + match.String() + " ORDER BY " + order + " LIMIT " + rows
}

// matchEvents is for a filter that names an event or a job, and so few deliveries that each can be looked at.
func (f DeliveryFilter) matchEvents(match *where) {
	f.matchStream(match, "t.")
	addIf(match, "t.status =", f.Status)
	if f.Event != (ID{}) {
		match.add("t.event IN (SELECT seq FROM ringback.events WHERE seq = " + match.arg(f.Event.Seq) + " AND salt = " + match.arg(f.Event.Salt) + ")")
	}
	if f.Job != (ID{}) {
		match.add("t.event IN (SELECT seq FROM ringback.events WHERE " + ofJob(match.arguments, f.Job) + ")")
	}
}

func (f DeliveryFilter) matchStream(match *where, table string) {
	addIf(match, table+"account =", f.Account)
	addIf(match, table+"lane =", f.Endpoint.Seq)
	addIf(match, table+"type =", f.Type)
}

// streamsOf has a run for each status of each stream that a filter selects.
func (r Reader) streamsOf(f DeliveryFilter, match *where) merge {
	statuses := deliveryStatuses
	if f.Status != "" {
		statuses = []string{string(f.Status)}
	}
	each := r.eachText(match.arg(driver.ListOf(statuses)))
	streams := match.another()
	f.matchStream(streams, "streams.")
	return merge{
		runs:    "SELECT streams.lane, streams.type, each.value AS status FROM ringback.streams, " + each + " " + streams.String(),
		table:   "ringback.deliveries",
		index:   "deliveries_by_stream",
		leading: []string{"lane", "type", "status"},
		key:     []string{"event", "lane"},
		match:   match,
	}
}

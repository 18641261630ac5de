package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/ringback-dev/ringback/wire"
)

// way is how a filter's deliveries are found. They are in the order of their events,
// in one run or in a run for each row s of runs.
type way struct {
	runs    string
	runArgs []any
	index   string
	match   where
}

// searchLog returns a FROM clause with the keys f and the rows d of one page, and one more.
// A page costs a seek for each run, and never a scan of what is in them.
func (r Reader) searchLog(f DeliveryFilter, w Window, newestFirst bool) (clause string, args []any) {
	way, after := f.way(), w.After
	from, to := w.span()
	direction, beyond := "", "d.lane > ?"
	if newestFirst {
		direction, beyond = " DESC", "d.lane < ?"
		to = min(to, cmp.Or(after.Seq, to))
	} else {
		from = max(from, after.Seq)
	}
	order := ""
	if way.runs != "" {
		var inRun string
		inRun, order = r.pinned("d.lane", "s.lane", direction)
		way.match.add(inRun)
	}
	way.match.add("d.event BETWEEN ? AND ? AND (d.event <> ? OR "+beyond+")", from, to, after.Seq, after.Lane)
	limit := min(w.Limit, math.MaxInt32) + 1
	page := " ORDER BY d.event" + direction + ", d.lane" + direction + " LIMIT ?"
	source, args := "deliveries d "+way.index+" "+way.match.String(), slices.Concat(way.runArgs, way.match.args, []any{limit})
	switch {
	case way.runs == "":
		source += page
	case r.shared:
		source, args = way.runs+" s, LATERAL (SELECT d.event, d.lane FROM "+source+" ORDER BY "+order+"d.event"+direction+" LIMIT ?) d"+page, append(args, limit)
	default: // SQLite leaves a run at its first row that does not make the page
		source = way.runs + " s CROSS JOIN " + source + page
	}
	return "FROM (SELECT d.event, d.lane FROM " + source + ") f CROSS JOIN deliveries d ON d.event = f.event AND d.lane = f.lane", args
}

func (f DeliveryFilter) way() (w way) {
	narrow := func(table string, match *where) *where {
		addIf(match, table+"account = ?", f.Account)
		addIf(match, table+"lane = ?", f.Endpoint.Seq)
		addIf(match, table+"type = ?", f.Type)
		return match
	}
	streams := narrow("", new(where))
	inRuns := func(columns, index, join string) {
		w.runs, w.runArgs, w.index = "(SELECT "+columns+" FROM streams "+streams.String()+")", streams.args, "INDEXED BY "+index
		w.match.add(join)
	}
	failed := f.Status == wire.DeliveryRetrying || f.Status == wire.DeliveryAbandoned
	w.index = "NOT INDEXED" // the primary key alone
	switch byStream := len(streams.terms) > 0; {
	case f.Event != (ID{}) || f.Job != (ID{}):
		narrow("d.", &w.match)
	case f.Status == wire.DeliveryPending:
		inRuns("DISTINCT lane", "deliveries_due", "d.due = 0 AND d.due >= 0")
		addIf(&w.match, "d.type = ?", f.Type)
	case byStream && failed:
		inRuns("lane, type", "deliveries_failed_by_stream", "d.type = s.type")
	case byStream:
		inRuns("lane, type", "deliveries_by_stream", "d.type = s.type")
	case failed:
		w.index = "INDEXED BY deliveries_failed"
	}
	if failed {
		w.match.add("d.status = '" + string(f.Status) + "'") // only a literal shows that a partial index applies
	} else {
		addIf(&w.match, "d.status = ?", f.Status)
	}
	if f.Event != (ID{}) {
		w.match.add("d.event IN (SELECT seq FROM events "+byID+")", f.Event.Seq, f.Event.Salt)
	}
	if f.Job != (ID{}) {
		w.match.add("d.event IN (SELECT seq FROM events WHERE "+ofJob+")", f.Job.Seq, f.Job.String())
	}
	return w
}

package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Event is a row of events. It never changes. Seq is its place in its account's feed.
type Event struct {
	ID
	At                     Instant
	Account, Type, Subject string
	// Job is the Seq of the job whose event this is, or 0.
	Job      int64
	Contract int64
	// Test marks an event meant for one endpoint alone.
	Test bool
	// Trace is the traceparent of the request that led to it, or empty.
	Trace   string
	Skipped []byte
	Data    []byte
	// Charged is the bytes that count against its account for as long as it is kept.
	Charged int64
}

var eventColumns = bulkColumns[Event]{
	integerColumn("seq", inserted, func(e *Event) *int64 { return &e.Seq }),
	integerColumn("salt", inserted, func(e *Event) *int64 { return &e.Salt }),
	integerColumn("at", inserted, func(e *Event) *Instant { return &e.At }),
	textColumn("account", inserted, func(e *Event) *string { return &e.Account }),
	textColumn("type", inserted, func(e *Event) *string { return &e.Type }),
	textColumn("subject", inserted, func(e *Event) *string { return &e.Subject }),
	integerColumn("job", inserted, func(e *Event) *int64 { return &e.Job }),
	integerColumn("contract", inserted, func(e *Event) *int64 { return &e.Contract }),
	booleanColumn("test", inserted, func(e *Event) *bool { return &e.Test }),
	textColumn("trace", inserted, func(e *Event) *string { return &e.Trace }),
	blobColumn("skipped", inserted, func(e *Event) *[]byte { return &e.Skipped }),
	blobColumn("data", inserted, func(e *Event) *[]byte { return &e.Data }),
	integerColumn("charged", inserted, func(e *Event) *int64 { return &e.Charged }),
}

var events = define("events", 1, table[int64, Event]{
	scale:   scale[Event]{func(e *Event) int { return len(e.Data) + len(e.Skipped) }, "octet_length(data) + coalesce(octet_length(skipped), 0)"},
	columns: eventColumns.of,
})

var newEvents = inserting("events", "", eventColumns.fields(inserted)...)

// AddEvent stores an event and wakes the readers of its account's feed.
func (tx *Tx) AddEvent(e *Event) {
	tx.events.add(e)
	tx.weight += len(e.Data) + len(e.Skipped)
	tx.AddStored(e.Account, Stored{Rows: e.Charged})
	tx.Signal(EventAdded(e.Account))
}

// EventRef is what it takes to delete an event.
type EventRef struct {
	Seq     int64
	Account string
	Charged int64
}

// refColumns spares SQLite a walk past the data of the many events that are never charged.
const refColumns = "seq, account, CASE WHEN job > 0 OR test THEN charged ELSE 0 END AS charged"

func refFields(e *EventRef) []any { return []any{&e.Seq, &e.Account, &e.Charged} }

// DeleteEvents removes events with their deliveries, attempts and skips.
func (tx *Tx) DeleteEvents(events []*EventRef) {
	if len(events) == 0 {
		return
	}
	seqs := make([]int64, len(events))
	for i, e := range events {
		seqs[i] = e.Seq
		tx.AddStored(e.Account, Stored{Rows: -e.Charged})
	}
	for _, table := range []string{"attempts", "deliveries", "skips"} {
		tx.exec("DELETE FROM "+schema+table+" WHERE "+tx.in("event", "$1"), driver.ListOf(seqs))
	}
	tx.exec("DELETE FROM ringback.events WHERE "+tx.in("seq", "$1"), driver.ListOf(seqs))
}

// Event returns the event with a Seq.
func (r Reader) Event(ctx context.Context, seq int64) (*Event, error) { return events.get(ctx, r, seq) }

// KeptEvents returns those of the seqs whose events are still stored.
func (r Reader) KeptEvents(ctx context.Context, seqs []int64) ([]int64, error) {
	return values[int64](ctx, r, "SELECT seq FROM ringback.events WHERE "+r.in("seq", "$1"), driver.ListOf(seqs))
}

// EventFilter selects events. An empty field selects all.
type EventFilter struct {
	Account, Type string
	Job           ID
}

// Events lists events.
func (r Reader) Events(ctx context.Context, f EventFilter, w Window) (Page[Event], error) {
	match := newWhere()
	switch {
	case f.Job != (ID{}):
		// No index has these expressions, so the job's is the one that is used.
		addIf(match, "type || '' =", f.Type)
		addIf(match, "account || '' =", f.Account)
		match.add(ofJob(match.arguments, f.Job))
		return events.newest(ctx, r, match, w)
	case f.Type == "" && f.Account == "":
		return events.newest(ctx, r, match, w)
	case f.Type == "":
		term, order := r.pinned("account", match.arg(f.Account), " DESC")
		match.add(term)
		w.addTo(match)
		return events.page(ctx, r, w.Limit, r.indexedBy("events_by_account")+match.String()+" ORDER BY "+order+"seq DESC", match.args...)
	}
	accounts := match.another()
	addIf(accounts, "id =", f.Account)
	byAccount := merge{
		runs:    "SELECT CAST(" + match.arg(f.Type) + " AS text) AS type, id AS account FROM ringback.accounts " + accounts.String(),
		index:   "events_by_type",
		leading: []string{"type", "account"},
		match:   match,
	}
	return events.newestOf(ctx, r, byAccount, w)
}

// ofJob finds a job's events even after the job has gone, since their subject is its id.
func ofJob(a *arguments, job ID) string {
	return "job > 0 AND job = " + a.arg(job.Seq) + " AND subject = " + a.arg(job.String())
}

// EventsAfter returns an account's events after one seq and before another, oldest first.
func (r Reader) EventsAfter(ctx context.Context, account string, after, before int64, limit int) (Page[Event], error) {
	term, order := r.pinned("account", "$1", "")
	return events.page(ctx, r, limit, r.indexedBy("events_by_account")+"WHERE "+term+" AND seq > $2 AND seq < $3 ORDER BY "+order+"seq", account, after, before)
}

// EventsOfJob returns a job's events.
func (r Reader) EventsOfJob(ctx context.Context, job ID) ([]*EventRef, error) {
	var a arguments
	query := "SELECT " + refColumns + " FROM ringback.events WHERE " + ofJob(&a, job)
	p, err := scan(ctx, r, refFields, nil, -1, query, a.args...)
	return p.Rows, err
}

// OldEvent is an event as retention sees it.
type OldEvent struct {
	EventRef
	// Needed says that its job or one of its deliveries is unfinished, or finished after the cutoff.
	Needed bool
	size   int
}

// eventSize weighs an event e with its deliveries, so that one write deletes few that have many.
const eventSize = "length(data) + 1024 * (SELECT count(*) FROM ringback.deliveries d WHERE d.event = e.seq) AS size"

var oldEvents = scale[OldEvent]{func(e *OldEvent) int { return e.size }, "size"}

// EventsOf returns some of an account's events.
func (r Reader) EventsOf(ctx context.Context, account string, limit int) (refs []*EventRef, err error) {
	fields := func(e *OldEvent) []any { return append(refFields(&e.EventRef), &e.size) }
	p, err := scan(ctx, r, fields, oldEvents.upTo(maxPageBytes), limit, "SELECT "+refColumns+", "+eventSize+" FROM ringback.events e WHERE account = $1", account)
	for _, e := range p.Rows {
		refs = append(refs, &e.EventRef)
	}
	return refs, err
}

// OldEvents returns events from before a cutoff, oldest first, after a seq.
func (r Reader) OldEvents(ctx context.Context, after int64, cutoff Instant, limit int) (Page[OldEvent], error) {
	fields := func(e *OldEvent) []any { return append(refFields(&e.EventRef), &e.size, &e.Needed) }
	return scan(ctx, r, fields, oldEvents.upTo(maxPageBytes), limit, `SELECT `+refColumns+`, `+eventSize+`,
		EXISTS (SELECT 1 FROM ringback.deliveries d WHERE d.event = e.seq AND (d.due >= 0 OR d.at >= $2 OR d.ended >= $2))
		OR (job > 0 AND EXISTS (SELECT 1 FROM ringback.jobs j WHERE j.seq = e.job AND (j.finished = 0 OR j.finished >= $2)))
		FROM ringback.events e WHERE seq > $1 AND seq < $2 ORDER BY seq`, after, cutoff)
}

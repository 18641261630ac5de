package store

import "context"

// EventType is a row of the catalogue.
type EventType struct {
	Name            string
	Seq, Version    int64
	Description     string
	Example, Schema []byte
}

// Position is the type's place in the list.
func (t *EventType) Position() Position { return Position{Seq: t.Seq} }

var eventTypes = define("event_types", 1, table[string, EventType]{
	scale: scale[EventType]{func(t *EventType) int { return len(t.Example) + len(t.Schema) }, "coalesce(octet_length(example), 0) + coalesce(octet_length(schema), 0)"},
	columns: func(t *EventType) []column {
		return []column{{"name", &t.Name}, {"seq", &t.Seq}, {"version", &t.Version}, {"description", &t.Description}, {"example", &t.Example}, {"schema", &t.Schema}}
	},
})

// PutEventType adds or replaces an event type.
func (tx *Tx) PutEventType(t EventType) { tx.exec(eventTypes.upsert, eventTypes.fields(&t)...) }

// DeleteEventType removes an event type.
func (tx *Tx) DeleteEventType(name string) { tx.exec(eventTypes.erase, name) }

// EventType returns an event type.
func (r Reader) EventType(ctx context.Context, name string) (*EventType, error) {
	return eventTypes.get(ctx, r, name)
}

// EventTypes lists the catalogue.
func (r Reader) EventTypes(ctx context.Context, w Window) (Page[EventType], error) {
	return eventTypes.newest(ctx, r, newWhere(), w)
}

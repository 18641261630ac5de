package event

import (
	"cmp"
	"context"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/event/schema"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// compiledSchema is the schema of one version of an event type.
type compiledSchema struct {
	schema  *schema.Schema // nil if there is none
	version int64
}

// PutEventType adds a type to the catalogue, or replaces it.
func (s *Service) PutEventType(ctx context.Context, who account.Caller, name string, c wire.EventTypeChange) (wire.EventType, error) {
	row := store.EventType{Name: name, Description: c.Description, Example: wire.NotNull(c.Example), Schema: wire.NotNull(c.Schema)}
	if err := cmp.Or(who.MustBeAdmin("change the catalogue"), problem.CheckName("name", name)); err != nil {
		return wire.EventType{}, err
	}
	if err := s.checkEventType(&row); err != nil {
		return wire.EventType{}, err
	}
	return store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (wire.EventType, error) {
		old, err := tx.Read.EventType(ctx, name)
		if err != nil {
			return wire.EventType{}, err
		}
		row.Version = tx.NextSeq()
		row.Seq = row.Version
		if old != nil {
			row.Seq = old.Seq
		}
		tx.PutEventType(row)
		tx.OnCommit(func() { s.schemas.Remove(name) })
		return eventTypeView(&row)
	})
}

func (s *Service) checkEventType(t *store.EventType) error {
	if len(t.Description) > 4096 || strings.ContainsRune(t.Description, 0) {
		return problem.Invalid("description", "must be text of 4096 bytes or fewer")
	}
	limit := s.Limits.MaxDataSize
	if err := cmp.Or(problem.CheckData("example", t.Example, limit), problem.CheckData("schema", t.Schema, limit)); err != nil || t.Schema == nil {
		return err
	}
	compiled, err := schema.Compile(t.Schema)
	if err != nil {
		return problem.Invalid("schema", "not a JSON Schema that stands alone: %v", err)
	}
	if t.Example == nil {
		return nil
	}
	return validate(compiled, "example", t.Name, t.Example)
}

// checkSchema refuses data that its type's schema does not allow. A type with none allows all.
func (s *Service) checkSchema(ctx context.Context, eventType string, data []byte) error {
	known, err := s.schemas.Get(eventType, func(old compiledSchema) (compiledSchema, error) {
		t, err := s.Store.EventType(ctx, eventType)
		if t == nil || t.Schema == nil {
			return compiledSchema{}, err
		}
		if t.Version == old.version {
			return old, nil
		}
		compiled, err := schema.Compile(t.Schema)
		return compiledSchema{compiled, t.Version}, err
	})
	if err != nil || known.schema == nil {
		return err
	}
	return validate(known.schema, "data", eventType, data)
}

func validate(against *schema.Schema, field, eventType string, data []byte) error {
	if err := against.Validate(data); err != nil {
		return problem.Invalid(field, "does not match the schema of %s: %v", eventType, err)
	}
	return nil
}

// EventType returns a type of the catalogue.
func (s *Service) EventType(ctx context.Context, who account.Caller, name string) (wire.EventType, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return wire.EventType{}, err
	}
	t, err := s.Store.EventType(ctx, name)
	if t == nil {
		return wire.EventType{}, cmp.Or(err, problem.NotFound("event type", name))
	}
	return eventTypeView(t)
}

// EventTypes lists the catalogue, which all accounts share.
func (s *Service) EventTypes(ctx context.Context, who account.Caller, page wire.Page) (wire.List[wire.EventType], error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return wire.List[wire.EventType]{}, err
	}
	fetch := func(w store.Window) (store.Page[store.EventType], error) { return s.Store.EventTypes(ctx, w) }
	return paging.List(page, wire.Span{}, fetch, eventTypeView)
}

// DeleteEventType removes a type from the catalogue. It can still be published.
func (s *Service) DeleteEventType(ctx context.Context, who account.Caller, name string) error {
	if err := who.MustBeAdmin("change the catalogue"); err != nil {
		return err
	}
	if _, err := s.EventType(ctx, who, name); err != nil {
		return err
	}
	return s.Store.Write(store.Scope{}, func(tx *store.Tx) error {
		tx.DeleteEventType(name)
		tx.OnCommit(func() { s.schemas.Remove(name) })
		return nil
	})
}

func eventTypeView(t *store.EventType) (wire.EventType, error) {
	return wire.EventType{Name: t.Name, EventTypeChange: wire.EventTypeChange{Description: t.Description, Example: t.Example, Schema: t.Schema}}, nil
}

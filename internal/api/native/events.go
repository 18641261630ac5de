package native

import (
	"net/http"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func (a *api) events() {
	a.section = "Events"
	handle(a, post("/v1/events", "publishEvent", "Publish an event").needingBody().answering(http.StatusAccepted).idempotent(), func(c *call, e wire.NewEvent) (wire.Published, error) {
		e.Account = c.Account(e.Account)
		return a.Events.Publish(c.Context(), c.Who, e, c.IdempotencyKey())
	})
	batch := post("/v1/events/batch", "publishBatch", "Publish several events, all or none").answering(http.StatusAccepted).idempotent()
	batch.body = reflect.TypeFor[wire.Batch]()
	batch.answer = reflect.TypeFor[wire.List[wire.Published]]()
	a.raw(batch, a.publishBatch())
	handle(a, get("/v1/events", "listEvents", "List events"), func(c *call, f wire.EventFilter) (wire.List[wire.Event], error) {
		return a.Events.List(c.Context(), c.Who, f)
	})
	handle(a, get("/v1/events/{id}", "getEvent", "Get an event, its deliveries, and the destinations that were skipped"), func(c *call, _ none) (wire.EventDetail, error) {
		return a.Deliveries.OfEvent(c.Context(), c.Who, c.ID())
	})
	handle(a, get("/v1/feed", "readFeed", "Read an account's events, oldest first, with no gaps").waiting(), func(c *call, f wire.AccountFilter) (wire.Feed, error) {
		wait := c.Wait()
		if wait > 0 {
			if err := c.BeginWait(); err != nil {
				return wire.Feed{}, err
			}
		}
		return a.Events.Feed(c.Context(), c.Who, f, wait, c)
	})
}

func (a *api) publishBatch() func(*call) error {
	limits := a.Limits
	counting := json.JoinOptions(httpio.Strict, httpio.CountItems[wire.NewEvent](func(n int) error {
		if n > limits.MaxBatchEvents {
			return problem.New(http.StatusRequestEntityTooLarge, "events", "more than the limit of %d events (--max-batch-events)", limits.MaxBatchEvents)
		}
		return nil
	}))
	return func(c *call) error {
		var batch wire.Batch
		if err := httpio.RequireJSON(c, &batch, httpio.Limit{Size: limits.MaxBatchSize, Flag: "--max-batch-size"}, counting); err != nil {
			return err
		}
		for i := range batch.Events {
			batch.Events[i].Account = c.Account(batch.Events[i].Account)
		}
		published, err := a.Events.PublishBatch(c.Context(), c.Who, batch, c.IdempotencyKey())
		if err != nil {
			return err
		}
		return httpio.WriteJSON(c, http.StatusAccepted, published)
	}
}

func (a *api) eventTypes() {
	a.section = "Event types"
	handle(a, put("/v1/event-types/{id}", "putEventType", "Add a type to the catalogue, or replace it"), func(c *call, t wire.EventTypeChange) (wire.EventType, error) {
		return a.Events.PutEventType(c.Context(), c.Who, c.ID(), t)
	})
	handle(a, get("/v1/event-types", "listEventTypes", "List the catalogue"), func(c *call, p wire.Page) (wire.List[wire.EventType], error) {
		return a.Events.EventTypes(c.Context(), c.Who, p)
	})
	handle(a, get("/v1/event-types/{id}", "getEventType", "Get a type"), func(c *call, _ none) (wire.EventType, error) {
		return a.Events.EventType(c.Context(), c.Who, c.ID())
	})
	handle(a, del("/v1/event-types/{id}", "deleteEventType", "Remove a type from the catalogue"), func(c *call, _ none) (none, error) {
		return none{}, a.Events.DeleteEventType(c.Context(), c.Who, c.ID())
	})
}

package native

import (
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

func (a *api) deliveries() {
	a.section = "Deliveries"
	handle(a, get("/v1/deliveries", "listDeliveries", "Search the delivery log"), func(c *call, q wire.DeliveryQuery) (wire.List[wire.Delivery], error) {
		return a.Deliveries.List(c.Context(), c.Who, q)
	})
	handle(a, get("/v1/deliveries/{id}", "getDelivery", "Get a delivery with its body and attempts"), func(c *call, _ none) (wire.DeliveryDetail, error) {
		return a.Deliveries.Get(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/deliveries/{id}/replay", "replayDelivery", "Send a delivery again now").answering(http.StatusAccepted), func(c *call, _ none) (wire.Delivery, error) {
		return a.Deliveries.Replay(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/deliveries/replay", "replayDeliveries", "Replay all that match; since is required, and status is abandoned by default").needingBody().answering(http.StatusAccepted).idempotent(),
		func(c *call, b wire.BulkReplay) (wire.Replay, error) {
			b.Account = c.Account(b.Account)
			return a.Deliveries.ReplayAll(c.Context(), c.Who, b, c.IdempotencyKey())
		})
	handle(a, get("/v1/replays/{id}", "getReplay", "See how far a bulk replay or a recovery has come"), func(c *call, _ none) (wire.Replay, error) {
		return a.Deliveries.ReplayProgress(c.Context(), c.Who, c.ID())
	})
}

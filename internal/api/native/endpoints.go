package native

import (
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

func (a *api) endpoints() {
	a.section = "Endpoints"
	change := func(c *call, change wire.EndpointChange) (wire.Endpoint, error) {
		return a.Endpoints.Change(c.Context(), c.Who, c.ID(), change)
	}
	handle(a, post("/v1/endpoints", "createEndpoint", "Add an endpoint").needingBody().answering(http.StatusCreated).idempotent(), func(c *call, n wire.NewEndpoint) (wire.Endpoint, error) {
		n.Account = c.Account(n.Account)
		return a.Endpoints.Create(c.Context(), c.Who, n, c.IdempotencyKey())
	})
	handle(a, get("/v1/endpoints", "listEndpoints", "List endpoints"), func(c *call, f wire.AccountFilter) (wire.List[wire.Endpoint], error) {
		return a.Endpoints.List(c.Context(), c.Who, f)
	})
	handle(a, get("/v1/endpoints/{id}", "getEndpoint", "Get an endpoint"), func(c *call, _ none) (wire.Endpoint, error) {
		return a.Endpoints.Get(c.Context(), c.Who, c.ID())
	})
	handle(a, patch("/v1/endpoints/{id}", "changeEndpoint", "Change an endpoint: an omitted field stays, and null clears"), change)
	handle(a, del("/v1/endpoints/{id}", "deleteEndpoint", "Delete an endpoint, and abandon its unfinished deliveries"), func(c *call, _ none) (none, error) {
		return none{}, a.Endpoints.Delete(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/endpoints/{id}/pause", "pauseEndpoint", "Make an endpoint's deliveries wait"), func(c *call, _ none) (wire.Endpoint, error) {
		return change(c, wire.EndpointChange{Paused: wire.Set(true)})
	})
	handle(a, post("/v1/endpoints/{id}/resume", "resumeEndpoint", "Send the deliveries that have waited"), func(c *call, _ none) (wire.Endpoint, error) {
		return change(c, wire.EndpointChange{Paused: wire.Set(false)})
	})
	handle(a, post("/v1/endpoints/{id}/test", "testEndpoint", "Send an endpoint a sample event").answering(http.StatusAccepted).idempotent(), func(c *call, t wire.TestEvent) (wire.Published, error) {
		return a.Events.SendTest(c.Context(), c.Who, c.ID(), t, c.IdempotencyKey())
	})
	handle(a, post("/v1/endpoints/{id}/recover", "recoverEndpoint", "Send an endpoint what it has missed since a time").needingBody().answering(http.StatusAccepted).idempotent(), func(c *call, r wire.Recovery) (wire.Replay, error) {
		return a.Deliveries.Recover(c.Context(), c.Who, c.ID(), r, c.IdempotencyKey())
	})
	handle(a, get("/v1/endpoints/{id}/secret", "getEndpointSecret", "Get the secret that signs for an endpoint"), func(c *call, _ none) (wire.Secret, error) {
		return a.Endpoints.Secret(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/endpoints/{id}/secret/rotate", "rotateEndpointSecret", "Replace that secret").idempotent(), func(c *call, r wire.Rotation) (wire.Secret, error) {
		return a.Endpoints.RotateSecret(c.Context(), c.Who, c.ID(), r, c.IdempotencyKey())
	})
	handle(a, get("/v1/endpoints/{id}/public-key", "getEndpointPublicKey", "Get the public key of an endpoint's ed25519 secret"), func(c *call, _ none) (wire.PublicKey, error) {
		return a.Endpoints.PublicKey(c.Context(), c.Who, c.ID())
	})
}

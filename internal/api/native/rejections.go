package native

import (
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

func (a *api) rejections() {
	a.section = "Rejections"
	handle(a, get("/v1/rejections", "listRejections", "List the messages from SQL or a broker that made no event"), func(c *call, p wire.Page) (wire.List[wire.Rejection], error) {
		return a.Events.Rejections(c.Context(), c.Who, p)
	})
	retry := post("/v1/rejections/{id}/retry", "retryRejection", "Publish a rejected message, once its cause is mended").answering(http.StatusAccepted)
	handle(a, retry, func(c *call, _ none) (wire.Published, error) {
		return a.Events.RetryRejection(c.Context(), c.Who, c.ID())
	})
	handle(a, del("/v1/rejections/{id}", "deleteRejection", "Forget a rejected message"), func(c *call, _ none) (none, error) {
		return none{}, a.Events.DeleteRejection(c.Context(), c.Who, c.ID())
	})
}

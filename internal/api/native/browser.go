package native

import (
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

const linkPath = "/v1/links/"

// browsers declares the routes by which a page works with no API key.
func (a *api) browsers() {
	a.section = "Browsers"
	newToken := post("/v1/job-tokens", "createJobToken", "Make a token with which a page submits some jobs, and reaches those alone")
	handle(a, newToken.answering(http.StatusCreated).idempotent(), func(c *call, n wire.NewJobToken) (wire.JobToken, error) {
		n.Account = c.Account(n.Account)
		return a.Jobs.NewToken(c.Context(), c.Who, c.Token(), c.IdempotencyKey(), n)
	})
	newLinks := post("/v1/jobs/{id}/links", "createLinks", "Make links to a job's outputs that need no key")
	handle(a, newLinks.answering(http.StatusCreated).by(byKeyOrToken), func(c *call, n wire.NewLinks) (wire.Links, error) {
		// The answer has a link for each of up to a thousand outputs.
		if err := c.TakeTurn(); err != nil {
			return wire.Links{}, err
		}
		return a.Jobs.Links(c.Context(), c.Who, c.Token(), c.ID(), c.BaseURL()+linkPath, n)
	})
	a.raw(get(linkPath+"{link}", "downloadLink", "Download what a link leads to; Range works").by(byAnyone).giving(anyFile), a.downloadLink)
	a.uploads()
}

func (a *api) downloadLink(c *call) error {
	who, link, err := a.Accounts.OpenLink(c.Context(), c.PathValue("link"))
	c.Who = who
	if err := c.Admit(err); err != nil {
		return err
	}
	return c.Send(a.Jobs.Linked(c.Context(), link))
}

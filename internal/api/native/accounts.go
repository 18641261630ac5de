package native

import (
	"net/http"

	"github.com/ringback-dev/ringback/wire"
)

func (a *api) accounts() {
	a.section = "Accounts"
	handle(a, put("/v1/accounts/{id}", "putAccount", "Create or change an account: an omitted field stays, and null clears"), func(c *call, change wire.AccountChange) (wire.Account, error) {
		return a.Accounts.Put(c.Context(), c.Who, c.ID(), change)
	})
	handle(a, get("/v1/accounts", "listAccounts", "List accounts"), func(c *call, p wire.Page) (wire.List[wire.Account], error) {
		return a.Accounts.List(c.Context(), c.Who, p)
	})
	handle(a, get("/v1/accounts/{id}", "getAccount", "Get an account; an account key may write its id as me"), func(c *call, _ none) (wire.Account, error) {
		return a.Accounts.Get(c.Context(), c.Who, c.ID())
	})
	handle(a, del("/v1/accounts/{id}", "deleteAccount", "Delete an account and all it has, but for its usage"), func(c *call, _ none) (none, error) {
		return none{}, a.Accounts.Delete(c.Context(), c.Who, c.ID())
	})
	handle(a, get("/v1/accounts/{id}/secret", "getAccountSecret", "Get an account's signing secret"), func(c *call, _ none) (wire.Secret, error) {
		return a.Accounts.Secret(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/accounts/{id}/secret/rotate", "rotateAccountSecret", "Replace that secret").idempotent(), func(c *call, r wire.Rotation) (wire.Secret, error) {
		return a.Accounts.RotateSecret(c.Who, c.ID(), r, c.IdempotencyKey())
	})
	handle(a, get("/v1/accounts/{id}/public-key", "getAccountPublicKey", "Get the public key of an account's ed25519 secret"), func(c *call, _ none) (wire.PublicKey, error) {
		return a.Accounts.PublicKey(c.Context(), c.Who, c.ID())
	})
	handle(a, post("/v1/accounts/{id}/portal-links", "createPortalLink", "Make a link that signs in to an account's portal").answering(http.StatusCreated),
		func(c *call, n wire.NewPortalLink) (wire.PortalLink, error) {
			in, err := a.Accounts.PortalLink(c.Context(), c.Token(), c.ID(), n)
			return c.PortalLink(in), err
		})
	handle(a, get("/v1/accounts/{id}/contract", "getAccountContract", "Get the format of an account's webhooks"), func(c *call, _ none) (wire.Contract, error) {
		format, err := a.Accounts.Contract(c.Context(), c.Who, c.ID())
		if err != nil {
			return wire.Contract{}, err
		}
		return wire.Contract{Name: format.Name, Source: format.Source()}, nil
	})
	a.usage()
}

func (a *api) keys() {
	a.section = "Keys"
	handle(a, post("/v1/keys", "createKey", "Make a key, which is shown once").answering(http.StatusCreated).idempotent(), func(c *call, n wire.NewKey) (wire.Key, error) {
		n.Account = c.Account(n.Account)
		return a.Accounts.CreateKey(c.Who, n, c.IdempotencyKey())
	})
	handle(a, get("/v1/keys", "listKeys", "List keys"), func(c *call, f wire.AccountFilter) (wire.List[wire.Key], error) {
		return a.Accounts.Keys(c.Context(), c.Who, f)
	})
	handle(a, del("/v1/keys/{id}", "deleteKey", "Revoke a key"), func(c *call, _ none) (none, error) {
		return none{}, a.Accounts.DeleteKey(c.Context(), c.Who, c.ID())
	})
}

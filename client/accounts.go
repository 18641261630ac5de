package client

import (
	"context"
	"iter"

	"github.com/ringback-dev/ringback/wire"
)

// PutAccount creates or changes an account.
func (c *Client) PutAccount(ctx context.Context, id string, change wire.AccountChange) (wire.Account, error) {
	return call[wire.Account](ctx, c, put("/v1/accounts/{}", id).json(change))
}

// Account returns an account. An account's own key may call it "me".
func (c *Client) Account(ctx context.Context, id string) (wire.Account, error) {
	return call[wire.Account](ctx, c, get("/v1/accounts/{}", id))
}

// Accounts lists the accounts.
func (c *Client) Accounts(ctx context.Context, from wire.Page) iter.Seq2[wire.Account, error] {
	return all[wire.Account](ctx, c, "/v1/accounts", from)
}

// DeleteAccount removes an account and all it has.
func (c *Client) DeleteAccount(ctx context.Context, id string) error {
	return c.do(ctx, del("/v1/accounts/{}", id))
}

// AccountSecret returns an account's signing secret.
func (c *Client) AccountSecret(ctx context.Context, id string) (wire.Secret, error) {
	return call[wire.Secret](ctx, c, get("/v1/accounts/{}/secret", id))
}

// AccountPublicKey returns the key that verifies an account's ed25519 signatures.
func (c *Client) AccountPublicKey(ctx context.Context, id string) (wire.PublicKey, error) {
	return call[wire.PublicKey](ctx, c, get("/v1/accounts/{}/public-key", id))
}

// AccountContract returns the format of an account's webhooks.
func (c *Client) AccountContract(ctx context.Context, id string) (wire.Contract, error) {
	return call[wire.Contract](ctx, c, get("/v1/accounts/{}/contract", id))
}

// RotateAccountSecret replaces an account's signing secret.
func (c *Client) RotateAccountSecret(ctx context.Context, id string, r wire.Rotation) (wire.Secret, error) {
	return call[wire.Secret](ctx, c, post("/v1/accounts/{}/secret/rotate", id).json(r))
}

// CreateKey makes an API key. Only this answer holds the key itself.
func (c *Client) CreateKey(ctx context.Context, k wire.NewKey, opts ...CallOption) (wire.Key, error) {
	return call[wire.Key](ctx, c, create("/v1/keys").json(k).with(opts...))
}

// Keys lists the API keys.
func (c *Client) Keys(ctx context.Context, f wire.AccountFilter) iter.Seq2[wire.Key, error] {
	return all[wire.Key](ctx, c, "/v1/keys", f)
}

// DeleteKey revokes an API key.
func (c *Client) DeleteKey(ctx context.Context, id string) error {
	return c.do(ctx, del("/v1/keys/{}", id))
}

// Usage lists succeeded jobs and their units by account, queue and day.
func (c *Client) Usage(ctx context.Context, f wire.UsageFilter) iter.Seq2[wire.Usage, error] {
	f.Format = ""
	return all[wire.Usage](ctx, c, "/v1/usage", f)
}

// UsageCSV downloads the same as CSV.
func (c *Client) UsageCSV(ctx context.Context, f wire.UsageFilter) (*Download, error) {
	f.Format = "csv"
	return c.download(ctx, get("/v1/usage").filter(f))
}

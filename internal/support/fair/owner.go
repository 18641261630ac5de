package fair

import "context"

type ownerKey struct{}

// WithOwner marks the work under a context as one account's, for the pools that it draws on.
func WithOwner(ctx context.Context, account string) context.Context {
	return context.WithValue(ctx, ownerKey{}, account)
}

// Owner returns the account that [WithOwner] named, or "" for the operator's and the server's own work.
func Owner(ctx context.Context) string {
	account, _ := ctx.Value(ownerKey{}).(string)
	return account
}

package account

import (
	"context"
	"strings"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/fair"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// Caller is whose key a request came with. Every service asks it before it acts.
type Caller struct {
	Role wire.Role
	// Account is set for a customer and for its guests.
	Account string
	// Worker names the process behind a claim.
	Worker string
	// Guest tells one job token or linked job from another. Token is set for the first, without its terms.
	Guest string
	Token *store.JobToken
}

// self is how an account key may write its own account's id.
const self = "me"

// IsAdmin reports whether the caller is the operator.
func (c Caller) IsAdmin() bool { return c.Role == wire.RoleAdmin }

// IsLimited reports whether the caller is a customer or its guest, and so has only a share of the server.
func (c Caller) IsLimited() bool { return c.Role == wire.RoleAccount || c.Role == RoleGuest }

// Share names the limits on requests that the caller is under. An account's guests have theirs together, so that they cannot lock out its keys.
func (c Caller) Share() string {
	if c.Role == RoleGuest {
		return c.Account + " guests"
	}
	return c.Account
}

// Own marks the work under a context as the caller's, if that is a customer, so that it draws on the account's share.
func (c Caller) Own(ctx context.Context) context.Context {
	if !c.IsLimited() {
		return ctx
	}
	return fair.WithOwner(ctx, c.Account)
}

// MustBeAdmin refuses all but the operator.
func (c Caller) MustBeAdmin(action string) error {
	if !c.IsAdmin() {
		return problem.Forbidden("only an admin key may %s; this key's role is %s", action, c.Role)
	}
	return nil
}

// ErrOnlyJobs refuses a job token what only a key may do.
var ErrOnlyJobs = problem.Forbidden("a job token may only submit jobs, and follow, cancel and download its own; use a key")

// MustBeAdminOrAccount refuses a worker key, which may only claim jobs, and a job token.
func (c Caller) MustBeAdminOrAccount() error {
	if c.Role == RoleGuest {
		return ErrOnlyJobs
	}
	if c.Role != wire.RoleAdmin && c.Role != wire.RoleAccount {
		return problem.Forbidden("a worker key may only claim jobs; use an account key or the admin key")
	}
	return nil
}

// Sees reports whether the caller may reach an account's data.
func (c Caller) Sees(account string) bool {
	return c.IsAdmin() || c.Role == wire.RoleAccount && c.Account == account
}

// Within returns the account that a list is limited to. For an admin who names none it is "".
func (c Caller) Within(named string) (string, error) {
	named = strings.TrimSpace(named)
	err := c.MustBeAdminOrAccount()
	switch {
	case err != nil:
		return "", err
	case c.IsAdmin():
		return named, nil
	case named == "" || named == self || named == c.Account:
		return c.Account, nil
	}
	return "", notFound(named)
}

// For returns the account that a request acts for.
func (c Caller) For(named string) (string, error) {
	id, err := c.Within(named)
	if err == nil && (id == "" || id == self) {
		err = problem.Invalid("account", "an admin key must name the customer's account")
	}
	return id, err
}

func notFound(id string) error { return problem.NotFound("account", id) }

// Lock locks an account's row for the rest of a write, and returns it.
func Lock(tx *store.Tx, id string) (store.Account, error) {
	a, ok := tx.Account(id)
	if !ok || a.Deleting {
		return a, notFound(id)
	}
	return a, nil
}

// LockActive is [Lock] for a write that gives the account a new job or event.
func LockActive(tx *store.Tx, id string) (store.Account, error) {
	a, err := Lock(tx, id)
	if err == nil {
		err = CheckActive(&a)
	}
	return a, err
}

// CheckActive refuses new work for a disabled account.
func CheckActive(a *store.Account) error {
	if a.Disabled {
		return problem.Forbidden("the account %q is disabled and takes no new jobs or events; ask the operator to enable it", a.ID)
	}
	return nil
}

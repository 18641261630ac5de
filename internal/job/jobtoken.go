package job

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	maxTokenJobs       = 10_000
	maxTokenInputBytes = 64 << 10
	maxTokenLifetime   = 7 * 24 * time.Hour
)

// NewToken makes a job token that rests on the caller's key. onceKey is the request's Idempotency-Key, or "".
func (s *Service) NewToken(ctx context.Context, who account.Caller, key, onceKey string, n wire.NewJobToken) (wire.JobToken, error) {
	t, err := s.prepareToken(ctx, who, &n)
	if err != nil {
		return wire.JobToken{}, err
	}
	lifetime, err := problem.Lifetime("expires_in", n.ExpiresIn, time.Hour, maxTokenLifetime)
	if err != nil {
		return wire.JobToken{}, err
	}
	token := account.NewKey(account.RoleGuest)
	t.Hash = account.HashKey(token)
	t.KeyHash = account.HashKey(key)
	once, err := idempotency.New(who.Role, onceKey, "job token", n)
	if err != nil {
		return wire.JobToken{}, err
	}
	noteOrigin, err := s.admitOrigin(ctx, who, t.Account, n.WebhookURL)
	if err != nil {
		return wire.JobToken{}, err
	}
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return wire.JobToken{}, err
	}
	return idempotency.Write(s.Store, s.Box, t.Account, once, func(tx *store.Tx) (wire.JobToken, error) {
		a, err := account.LockActive(tx, t.Account)
		if err != nil {
			return wire.JobToken{}, err
		}
		if err := cmp.Or(checkQueue(tx, &a, t.Queue), capacity.Check(&a, t.Stored(), free, capacity.NewWork)); err != nil {
			return wire.JobToken{}, err
		}
		row := t
		row.ID = tx.NewID()
		row.Expires = tx.Now().Add(lifetime)
		noteOrigin(tx)
		tx.AddJobToken(row)
		return wire.JobToken{Token: token, Account: row.Account, Queue: row.Queue, Jobs: row.Jobs, ExpiresAt: row.Expires.Wire()}, nil
	})
}

// prepareToken checks what a token fixes as a submit would, so that its maker hears of a mistake, and not the page.
func (s *Service) prepareToken(ctx context.Context, who account.Caller, n *wire.NewJobToken) (t store.JobToken, err error) {
	t.Account, err = who.For(n.Account)
	if err != nil {
		return t, err
	}
	t.Queue, err = s.queueOf(ctx, who, t.Account, n.Queue)
	if err != nil {
		return t, err
	}
	t.Jobs = *cmp.Or(n.Jobs, new(int64(1)))
	t.MaxFileSize = *cmp.Or(n.MaxFileSize, new(int64(store.Unlimited)))
	t.Input = wire.NotNull(n.Input)
	t.Metadata = wire.NotNull(n.Metadata)
	switch {
	case t.Jobs < 1 || t.Jobs > maxTokenJobs:
		return t, problem.Invalid("jobs", "must be from 1 to %d", maxTokenJobs)
	case n.MaxFileSize != nil && *n.MaxFileSize < 0:
		return t, problem.Invalid("max_file_size", "must be 0 or more")
	case len(t.Input) > maxTokenInputBytes:
		return t, problem.Invalid("input", "larger than %d KiB, which is the most that a token fixes", maxTokenInputBytes>>10)
	}
	sub := Submission{NewJob: wire.NewJob{
		Input: t.Input, Metadata: t.Metadata, WebhookURL: n.WebhookURL, WebhookSecret: n.WebhookSecret, WebhookEvents: n.WebhookEvents,
	}}
	err = s.checkFields(&sub.NewJob)
	if err == nil && t.Input != nil {
		err = s.prepareInput(new(newRow(ctx, t.Account, t.Queue)), t.Input)
	}
	if err != nil {
		return t, err
	}
	t.Callback, err = s.prepareCallback(ctx, who, t.Account, &sub)
	return t, err
}

var errTokenEnded = problem.New(http.StatusUnauthorized, "", "the job token has expired")

func errUsedUp(t *store.JobToken) error {
	return problem.Forbidden("the job token has submitted all the jobs that it may, which is %d", t.Jobs)
}

// prepareForToken is prepare for a page, which chooses its files, and its input unless that is fixed.
func (s *Service) prepareForToken(ctx context.Context, who account.Caller, sub *Submission) (d draft, err error) {
	t, err := s.Store.JobTokenByHash(ctx, who.Token.Hash)
	if t == nil {
		return d, cmp.Or(err, errTokenEnded)
	}
	if field := forbiddenField(t, &sub.NewJob); field != "" {
		return d, problem.New(http.StatusForbidden, field, "a job token cannot choose this")
	}
	fixed := *sub
	fixed.Queue = t.Queue
	fixed.Metadata = t.Metadata
	if t.Input != nil {
		fixed.Input = t.Input
	}
	d, err = s.prepare(ctx, who, t.Account, &fixed)
	d.row.Token = t.Seq
	d.row.Callback = t.Callback
	return d, err
}

// forbiddenField returns the first that a token may not give, or "". It lists those that it may, so that a new one is forbidden.
func forbiddenField(t *store.JobToken, j *wire.NewJob) string {
	rest := *j
	rest.FileName = ""
	rest.Uploads = nil
	rest.Metadata = wire.NotNull(rest.Metadata)
	if t.Input == nil || wire.NotNull(rest.Input) == nil {
		rest.Input = nil
	}
	if strings.TrimSpace(rest.Queue) == t.Queue {
		rest.Queue = ""
	}
	for field, value := range reflect.ValueOf(rest).Fields() {
		if !value.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return name
		}
	}
	return ""
}

// spendToken counts a job against its token, under its account's lock.
func spendToken(tx *store.Tx, d *draft) error {
	t, ok := tx.JobToken(d.row.Token)
	switch {
	case !ok:
		return errTokenEnded
	case t.Used >= t.Jobs:
		return errUsedUp(&t)
	}
	for _, u := range d.uploads {
		if t.MaxFileSize != store.Unlimited && u.size > t.MaxFileSize {
			return tooLargeForToken(&t, d.field)
		}
	}
	t.Used++
	tx.PutJobToken(t)
	return nil
}

func tooLargeForToken(t *store.JobToken, field string) error {
	return problem.New(http.StatusRequestEntityTooLarge, field, "larger than the job token's limit of %s (max_file_size)", config.Size(t.MaxFileSize))
}

// accountFor is [account.Caller.For] that also takes a job token, whose account is its own.
func accountFor(who account.Caller, named string) (string, error) {
	if who.Token != nil {
		return who.Account, nil
	}
	return who.For(named)
}

// MayHaveJobs refuses a worker key.
func MayHaveJobs(who account.Caller) error {
	if who.Token != nil {
		return nil
	}
	return who.MustBeAdminOrAccount()
}

// reaches reports whether a caller may see what an account has, which a job token does only if it has made it.
func reaches(who account.Caller, account string, token int64) bool {
	if who.Token != nil {
		return token == who.Token.Seq
	}
	return who.Sees(account)
}

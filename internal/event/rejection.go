package event

import (
	"cmp"
	"context"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// Rejections lists the messages that made no event. They stay until the operator retries or deletes them.
func (s *Service) Rejections(ctx context.Context, who account.Caller, page wire.Page) (list wire.List[wire.Rejection], err error) {
	if err := who.MustBeAdmin("list rejections"); err != nil {
		return list, err
	}
	fetch := func(w store.Window) (store.Page[store.Rejection], error) { return s.Store.Rejections(ctx, w) }
	return paging.List(page, wire.Span{}, fetch, func(r *store.Rejection) (wire.Rejection, error) {
		body, err := seal.Open[[]byte](s.Box, r.Message)
		return wire.Rejection{
			ID: r.String(), Source: r.Source, Reason: r.Reason, Message: strings.ToValidUTF8(string(body), "\uFFFD"), RejectedAt: r.Created().Wire(),
		}, err
	})
}

// CountRejections counts them, up to 10,000.
func (s *Service) CountRejections(ctx context.Context, who account.Caller) (int64, error) {
	if err := who.MustBeAdmin("count rejections"); err != nil {
		return 0, err
	}
	return s.Store.CountRejections(ctx)
}

// RetryRejection publishes a rejected message, and forgets it if it is accepted this time.
func (s *Service) RetryRejection(ctx context.Context, who account.Caller, id string) (v wire.Published, err error) {
	r, err := findRejection(ctx, s.Store.Reader, who, id)
	if err != nil {
		return v, err
	}
	body, err := seal.Open[[]byte](s.Box, r.Message)
	if err != nil {
		return v, err
	}
	var p publication
	if err := s.prepareMessage(ctx, Message{Body: body}, &p); err != nil {
		return v, err
	}
	return decidePlanned(ctx, s, p.once.Scope(p.account), []*publication{&p}, func(tx *store.Tx) (wire.Published, error) {
		if _, err := findRejection(ctx, tx.Read, who, id); err != nil {
			return v, err
		}
		tx.DeleteRejection(r.ID)
		return s.publish(tx, &p)
	})
}

// DeleteRejection forgets a rejected message.
func (s *Service) DeleteRejection(ctx context.Context, who account.Caller, id string) error {
	r, err := findRejection(ctx, s.Store.Reader, who, id)
	if err != nil {
		return err
	}
	return s.Store.Write(store.Scope{}, func(tx *store.Tx) error {
		tx.DeleteRejection(r.ID)
		return nil
	})
}

func findRejection(ctx context.Context, from store.Reader, who account.Caller, id string) (*store.Rejection, error) {
	if err := who.MustBeAdmin("handle rejections"); err != nil {
		return nil, err
	}
	r, err := from.Rejection(ctx, store.ParseID(id))
	if r == nil {
		return nil, cmp.Or(err, problem.NotFound("rejection", id))
	}
	return r, nil
}

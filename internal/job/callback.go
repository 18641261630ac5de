package job

import (
	"context"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

var eventTypes = []string{"job.queued", "job.running", "job.succeeded", "job.failed", "job.canceled", "job.quota_exceeded"}

// prepareCallback returns a submission's callback, sealed, or nil if it has none.
func (s *Service) prepareCallback(ctx context.Context, who account.Caller, id string, sub *Submission) (sealed []byte, err error) {
	cb := endpoint.Callback{URL: sub.WebhookURL, Secret: sub.WebhookSecret, Types: sub.WebhookEvents}
	if cb.URL == "" && cb.Secret == "" && len(cb.Types) == 0 {
		return nil, nil
	}
	cb.Types, err = matchingTypes(cb.Types)
	if err != nil {
		return nil, err
	}
	c, err := s.Contracts.Named(sub.Contract)
	if sub.Contract == "" {
		c, err = s.Accounts.Contract(ctx, who, id)
	}
	if err != nil {
		return nil, err
	}
	checked, err := s.Endpoints.CheckCallback(cb, c)
	if checked == nil || err != nil {
		return nil, err
	}
	return seal.Value(s.Box, checked)
}

// admitOrigin is [endpoint.Service.AdmitOrigin] for a submission, whose jobs all have the same callback or none.
func (s *Service) admitOrigin(ctx context.Context, who account.Caller, id, callbackURL string) (note func(*store.Tx), err error) {
	if who.IsAdmin() || strings.TrimSpace(callbackURL) == "" {
		return func(*store.Tx) {}, nil
	}
	return s.Endpoints.AdmitOrigin(ctx, id, callbackURL)
}

// matchingTypes returns the event types that some patterns stand for. The writer reads them
// for each event of the job, so the patterns themselves, of any number and length, are not kept.
func matchingTypes(patterns []string) (types []string, err error) {
	for _, pattern := range patterns {
		matched := false
		for _, t := range eventTypes {
			if !endpoint.Matches(pattern, t) {
				continue
			}
			matched = true
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
		if !matched {
			return nil, problem.Invalid("webhook_events", "%.140q is none of %s", pattern, strings.Join(eventTypes, ", "))
		}
	}
	return types, nil
}

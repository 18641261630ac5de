package endpoint

import (
	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// Route is one version of an endpoint, ready to be matched and sent to.
type Route struct {
	Lane store.LaneID
	To   webhook.Destination
	// Contract is nil if the endpoint takes each event in the event's own.
	Contract *contract.Contract
	Settings lane.Settings
	Disabled bool

	version int64
	types   *typePatterns
}

// Wants reports whether the endpoint asks for events of a type.
func (r *Route) Wants(eventType string) bool { return r.types.match(eventType) }

func (s *Service) openRoute(row *store.Endpoint) (*Route, error) {
	set, err := seal.Open[settings](s.Box, row.Settings)
	if err != nil {
		return nil, err
	}
	r := &Route{
		Lane:     row.Lane(),
		Settings: lane.Settings{Ordered: set.Ordered, Paused: set.Paused, Filter: set.Filter},
		Disabled: set.DisabledReason != "",
		version:  row.Version,
		types:    &typePatterns{patterns: set.Types},
	}
	if set.RateLimit > 0 {
		// Timers are too coarse to space fast requests singly, so a hundredth of a second's may go together.
		r.Settings.Limiter = rate.NewLimiter(rate.Limit(set.RateLimit), 1+int(set.RateLimit/100))
	}
	r.Contract, err = s.Contracts.Named(set.Contract)
	if err != nil {
		return nil, err
	}
	r.To, err = s.webhooks.Open(webhook.Settings{
		URL:               set.URL,
		Signer:            &webhook.Signer{Secrets: set.Secrets},
		Headers:           set.Headers,
		OAuth2:            set.OAuth2,
		ClientCertificate: set.ClientCertificate,
	})
	return r, err
}

// inherit keeps what an earlier version of the endpoint has used of its rate, and its token, unless their settings have changed.
func (r *Route) inherit(earlier *Route) {
	if earlier == nil {
		return
	}
	now := r.Settings.Limiter
	before := earlier.Settings.Limiter
	if now != nil && before != nil && now.Limit() == before.Limit() {
		r.Settings.Limiter = before
	}
	r.To.KeepToken(&earlier.To)
}

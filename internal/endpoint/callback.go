package endpoint

import (
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// Callback is a URL and secret given with one job or one event.
type Callback struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty"`
	// Types limits a job's callback to some of its events.
	Types []string `json:"types,omitempty"`
}

// Wants reports whether the callback asks for events of a type.
func (cb *Callback) Wants(eventType string) bool { return matchesAny(cb.Types, eventType) }

// CheckCallback returns the callback that a request gives under a contract, or nil if it gives none.
func (s *Service) CheckCallback(cb Callback, c *contract.Contract) (*Callback, error) {
	if strings.TrimSpace(cb.URL) == "" {
		if cb.Secret != "" || len(cb.Types) > 0 {
			return nil, problem.Invalid("webhook_url", "required with webhook_secret or webhook_events")
		}
		return nil, nil
	}
	u, err := s.Egress.Check(cb.URL, c.HTTPSOnly)
	if err != nil {
		return nil, problem.Invalid("webhook_url", "%v", err)
	}
	cb.URL = u.Raw()
	if cb.Secret == "" || c.Secret == contract.SecretOfAccount {
		return &cb, nil
	}
	return &cb, account.CheckSecret("webhook_secret", cb.Secret, c)
}

// CallbackDestination returns where a callback of the account with these routes is sent.
func (s *Service) CallbackDestination(cb *Callback, r *Routes) (*webhook.Destination, error) {
	settings := webhook.Settings{URL: cb.URL}
	if cb.Secret != "" {
		settings.Signer = &webhook.Signer{Secrets: account.Secrets{Current: cb.Secret}}
	}
	to, err := s.webhooks.Open(settings)
	to.AccountSigner = r.signer
	return &to, err
}

// OpenCallback is [Service.CallbackDestination] for a delivery's sealed callback.
func (s *Service) OpenCallback(sealed []byte, r *Routes) (*webhook.Destination, error) {
	cb, err := seal.Open[Callback](s.Box, sealed)
	if err != nil {
		return nil, err
	}
	return s.CallbackDestination(&cb, r)
}

package endpoint

import (
	"cmp"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/wire"
)

// settings are an endpoint's, as they are sealed and stored.
type settings struct {
	URL               string                  `json:"url"`
	Description       string                  `json:"description,omitempty"`
	Types             []string                `json:"types,omitempty"`
	Filter            string                  `json:"filter,omitempty"`
	Contract          string                  `json:"contract,omitempty"`
	Secrets           account.Secrets         `json:"secrets"`
	Headers           map[string]string       `json:"headers,omitempty"`
	OAuth2            *wire.OAuth2            `json:"oauth2,omitzero"`
	ClientCertificate *wire.ClientCertificate `json:"client_certificate,omitzero"`
	RateLimit         float64                 `json:"rate_limit,omitzero"`
	Ordered           bool                    `json:"ordered,omitzero"`
	Paused            bool                    `json:"paused,omitzero"`
	DisabledReason    string                  `json:"disabled_reason,omitempty"`
}

// apply makes a change. A masked value, as an answer showed it, keeps the stored one.
func (set *settings) apply(c wire.EndpointChange) {
	old := *set
	if u, err := egress.Parse(old.URL, false); err != nil || u.Masked() != c.URL.Value {
		c.URL.Apply(&set.URL)
	}
	c.Description.Apply(&set.Description)
	c.RateLimit.Apply(&set.RateLimit)
	c.Ordered.Apply(&set.Ordered)
	c.Paused.Apply(&set.Paused)
	c.Filter.Apply(&set.Filter)
	c.Contract.Apply(&set.Contract)
	set.Filter = strings.TrimSpace(set.Filter)
	set.Contract = strings.TrimSpace(set.Contract)
	if c.Types.Given {
		set.Types = nil
		for _, p := range c.Types.Value {
			set.Types = append(set.Types, strings.TrimSpace(p))
		}
	}
	if c.Secret.Given && (c.Secret.Value == "" || c.Secret.Value != old.Secrets.Current) {
		set.Secrets = account.Secrets{Current: cmp.Or(c.Secret.Value, contract.NewSecret())}
	}
	if c.Disabled.Given {
		set.DisabledReason = ""
		if c.Disabled.Value {
			set.DisabledReason = cmp.Or(old.DisabledReason, "disabled on request")
		}
	}
	if c.Headers.Given {
		set.Headers = map[string]string{}
		for name, value := range c.Headers.Value {
			stored, known := old.Headers[name]
			if known {
				value = unmask(value, stored)
			}
			set.Headers[name] = value
		}
	}
	c.OAuth2.Apply(&set.OAuth2)
	if set.OAuth2 != nil {
		o := *set.OAuth2
		// The stored secret never follows a new token URL, or a key could make Ringback reveal it.
		if old.OAuth2 != nil && old.OAuth2.TokenURL == o.TokenURL {
			o.ClientSecret = unmask(o.ClientSecret, old.OAuth2.ClientSecret)
		}
		set.OAuth2 = &o
	}
	c.ClientCertificate.Apply(&set.ClientCertificate)
}

func unmask(given, stored string) string {
	if given == wire.Masked {
		return stored
	}
	return given
}
